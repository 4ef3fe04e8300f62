//! Dominators, by Lengauer and Tarjan's algorithm with path compression: O(E log N) on any graph.

use cranelift_entity::EntityRef;

use super::{DepthFirst, Graph, Node};

const NONE: u32 = u32::MAX;

/// The dominator tree of the nodes that the root reaches.
pub struct DominatorTree {
    /// A depth-first order of the graph, in which each node follows its dominators.
    order: Vec<Node>,
    /// The position of each node in `order`.
    positions: Vec<u32>,
    /// By position, the position of the immediate dominator.
    parents: Vec<u32>,
}

impl DominatorTree {
    pub fn new(graph: &Graph) -> Self {
        let search = DepthFirst::new(graph);
        let (order, count) = (search.preorder, search.parents.len());
        let mut positions = vec![NONE; graph.node_count()];
        for (position, node) in order.iter().enumerate() {
            positions[node.index()] = position as u32;
        }

        let mut forest = Forest::new(count);
        let mut parents = vec![0; count];
        // Linked lists of the nodes that wait for their semidominator's subtree to be finished.
        let (mut first_waiting, mut next_waiting) = (vec![NONE; count], vec![NONE; count]);
        for node in (1..count).rev() {
            let sources = graph.predecessors(order[node]);
            for source in sources.map(|source| positions[source.index()]) {
                if source != NONE {
                    let least = forest.least_above(source);
                    forest.semi[node] = forest.semi[node].min(forest.semi[least as usize]);
                }
            }
            let semi = forest.semi[node] as usize;
            next_waiting[node] = std::mem::replace(&mut first_waiting[semi], node as u32);

            let parent = search.parents[node];
            forest.ancestors[node] = parent;
            let mut waiting = std::mem::replace(&mut first_waiting[parent as usize], NONE);
            while waiting != NONE {
                let least = forest.least_above(waiting);
                let bypassed = forest.semi[least as usize] < forest.semi[waiting as usize];
                parents[waiting as usize] = if bypassed { least } else { parent };
                waiting = next_waiting[waiting as usize];
            }
        }
        for node in 1..count {
            if parents[node] != forest.semi[node] {
                parents[node] = parents[parents[node] as usize];
            }
        }
        Self { order, positions, parents }
    }

    /// Each node but the root with its immediate dominator, which has come before it.
    pub fn top_down(&self) -> impl Iterator<Item = (Node, Node)> {
        let pairs = self.order.iter().zip(&self.parents).skip(1);
        pairs.map(|(&node, &parent)| (node, self.order[parent as usize]))
    }

    /// A reachable node and its dominators, from there up to the root.
    pub fn above(&self, node: Node) -> impl Iterator<Item = Node> {
        let parent = |&position: &u32| (position > 0).then(|| self.parents[position as usize]);
        std::iter::successors(Some(self.positions[node.index()]), parent)
            .map(|at| self.order[at as usize])
    }

    /// Numbers the tree so that each subtree is a range. Returns its start and size, by position.
    fn subtrees(&self) -> (Vec<u32>, Vec<u32>) {
        let count = self.order.len();
        let mut sizes = vec![1; count];
        for node in (1..count).rev() {
            sizes[self.parents[node] as usize] += sizes[node];
        }

        let (mut starts, mut next_free) = (vec![0u32; count], vec![1; count]);
        for node in 1..count {
            let parent = self.parents[node] as usize;
            starts[node] = next_free[parent];
            next_free[parent] += sizes[node];
            next_free[node] = starts[node] + 1;
        }
        (starts, sizes)
    }

    /// The nodes in preorder, each with the first index past those that it dominates.
    pub fn preorder(&self) -> Vec<(Node, u32)> {
        let (starts, sizes) = self.subtrees();
        let mut preorder = vec![(Node::ROOT, 0); self.order.len()];
        for (position, &node) in self.order.iter().enumerate() {
            preorder[starts[position] as usize] = (node, starts[position] + sizes[position]);
        }
        preorder
    }

    /// A test, in constant time, of whether one reachable node dominates another or is it.
    pub fn dominance(&self) -> impl Fn(Node, Node) -> bool {
        let (starts, sizes) = self.subtrees();
        move |upper, lower| {
            let [upper, lower] = [upper, lower].map(|node| self.positions[node.index()] as usize);
            (starts[upper]..starts[upper] + sizes[upper]).contains(&starts[lower])
        }
    }
}

/// The part of the search tree that has been processed, by position.
struct Forest {
    semi: Vec<u32>,
    ancestors: Vec<u32>,
    least: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    fn new(count: usize) -> Self {
        Self {
            semi: (0..count as u32).collect(),
            ancestors: vec![NONE; count],
            least: (0..count as u32).collect(),
            path: Vec::new(),
        }
    }

    /// The node with the least semidominator from `node` up to, but without, its tree's root.
    fn least_above(&mut self, node: u32) -> u32 {
        let mut top = node as usize;
        while self.ancestors[top] != NONE && self.ancestors[self.ancestors[top] as usize] != NONE {
            self.path.push(top);
            top = self.ancestors[top] as usize;
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.least[top] as usize] < self.semi[self.least[below] as usize] {
                self.least[below] = self.least[top];
            }
            self.ancestors[below] = self.ancestors[top];
            top = below;
        }
        self.least[node as usize]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::testing::{any_graph, graph};

    proptest! {
        #[test]
        fn a_dominator_lies_on_every_path(graph in any_graph()) {
            let tree = DominatorTree::new(&graph);
            let dominates = tree.dominance();
            for upper in graph.nodes() {
                let without = graph.filtered(|edge| graph.source(edge) != upper);
                let reached = without.reachable_from([Node::ROOT]);
                for lower in graph.nodes() {
                    let expected = upper == lower || !reached[lower.index()];
                    prop_assert_eq!(dominates(upper, lower), expected);
                }
            }
        }
    }

    #[test]
    fn a_long_cycle_needs_no_deep_stack() {
        let count = 500_000;
        let edges: Vec<_> = (1..count).map(|n| (n - 1, n)).chain([(count - 1, 1)]).collect();
        let tree = DominatorTree::new(&graph(count, &edges));
        assert!(tree.top_down().all(|(node, parent)| parent.index() + 1 == node.index()));
    }
}
