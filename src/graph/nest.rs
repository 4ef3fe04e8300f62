//! How the loops of a graph nest. It takes near-linear time, however deep that is.

use cranelift_entity::SecondaryMap;

use super::{DepthFirst, DominatorTree, Edge, Graph, Node};

/// A natural loop, or the whole graph.
pub struct Loop {
    pub header: Node,
    pub back_edges: Vec<Edge>,
    /// Its own nodes and the headers of the loops directly inside it, in reverse postorder.
    pub members: Vec<Node>,
}

pub struct Nest {
    /// Each loop comes before the one around it. The last is the whole graph.
    pub loops: Vec<Loop>,
    /// The edges that close a cycle with several entries.
    pub irreducible: Vec<Edge>,
    /// The header of the innermost loop around each node, or the root.
    innermost: SecondaryMap<Node, Node>,
    /// Positions in reverse postorder.
    ranks: SecondaryMap<Node, u32>,
    dominators: SecondaryMap<Node, Node>,
}

impl Nest {
    /// Every node must be reachable, and no edge may enter the root.
    pub fn new(graph: &Graph) -> Self {
        let DepthFirst { postorder, mut back_edges, .. } = DepthFirst::new(graph);
        let tree = DominatorTree::new(graph);
        let mut nest = Self {
            loops: Vec::new(),
            irreducible: Vec::new(),
            innermost: SecondaryMap::with_default(Node::ROOT),
            ranks: SecondaryMap::with_capacity(graph.node_count()),
            dominators: SecondaryMap::with_default(Node::ROOT),
        };
        (0..).zip(postorder.iter().rev()).for_each(|(rank, &node)| nest.ranks[node] = rank);
        tree.top_down().for_each(|(node, dominator)| nest.dominators[node] = dominator);
        if !back_edges.is_empty() {
            let dominates = tree.dominance();
            back_edges.sort_unstable_by_key(|&edge| (!nest.ranks[graph.target(edge)], edge));
            let is_natural = |&edge: &Edge| dominates(graph.target(edge), graph.source(edge));
            (back_edges, nest.irreducible) = back_edges.into_iter().partition(is_natural);
        }

        // A header that some loop has taken in, and so stands for, leads there.
        let mut taken_by = SecondaryMap::<Node, Option<Node>>::new();
        for edges in back_edges.chunk_by(|&a, &b| graph.target(a) == graph.target(b)) {
            let header = graph.target(edges[0]);
            let mut members = vec![header];
            let mut open: Vec<Node> = edges.iter().map(|&edge| graph.source(edge)).collect();
            while let Some(node) = open.pop() {
                let node = outermost(&mut taken_by, node);
                if node != header {
                    taken_by[node] = Some(header);
                    members.push(node);
                    open.extend(graph.predecessors(node));
                }
            }
            members.sort_unstable_by_key(|&node| nest.ranks[node]);
            for &node in &members {
                if nest.innermost[node] == Node::ROOT {
                    nest.innermost[node] = header;
                }
            }
            nest.loops.push(Loop { header, back_edges: edges.to_vec(), members });
        }
        let members = postorder.into_iter().rev().filter(|&node| taken_by[node].is_none());
        let (header, back_edges) = (Node::ROOT, Vec::new());
        nest.loops.push(Loop { header, back_edges, members: members.collect() });
        nest
    }

    pub fn header_of(&self, node: Node) -> Node {
        self.innermost[node]
    }

    /// Whether an edge between these nodes closes no cycle.
    pub fn goes_forward(&self, source: Node, target: Node) -> bool {
        self.ranks[source] < self.ranks[target]
    }

    pub fn dominator_of(&self, node: Node) -> Node {
        self.dominators[node]
    }

    /// The last node that dominates all of `nodes`, if there are any.
    pub fn common_dominator(&self, nodes: impl Iterator<Item = Node>) -> Option<Node> {
        // Marking what is known to lie below the answer keeps this linear.
        let (mut common, mut below) = (None, SecondaryMap::<Node, bool>::new());
        for mut node in nodes {
            let mut top = *common.get_or_insert(node);
            while node != top && !below[node] {
                let later = if self.goes_forward(node, top) { &mut top } else { &mut node };
                below[*later] = true;
                *later = self.dominators[*later];
            }
            common = Some(top);
        }
        common
    }
}

fn outermost(taken_by: &mut SecondaryMap<Node, Option<Node>>, mut node: Node) -> Node {
    while let Some(parent) = taken_by[node] {
        let further = taken_by[parent].unwrap_or(parent);
        taken_by[node] = Some(further);
        node = further;
    }
    node
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use proptest::prelude::*;

    use super::*;
    use crate::graph::testing::any_graph;

    proptest! {
        #[test]
        fn the_common_dominator_is_the_last(graph in any_graph(), mask: u16) {
            let chosen = || graph.nodes().filter(|node| mask >> node.index() & 1 == 1);
            let tree = DominatorTree::new(&graph);
            let dominates = tree.dominance();
            let is_common = |&node: &Node| chosen().all(|other| dominates(node, other));
            if let Some(found) = Nest::new(&graph).common_dominator(chosen()) {
                prop_assert!(is_common(&found));
                prop_assert!(graph.nodes().filter(is_common).all(|node| dominates(node, found)));
            }
        }
    }
}
