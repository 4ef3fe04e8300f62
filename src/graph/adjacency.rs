//! A directed graph in flat arrays.

use cranelift_entity::{EntityRef, entity_impl};

/// A node of a [`Graph`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "n");

/// An edge of a [`Graph`]. Edges are numbered in the order they were given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge(u32);
entity_impl!(Edge, "e");

impl Node {
    /// Where every search starts: the first node.
    pub const ROOT: Node = Node(0);

    pub const fn from_index(index: u32) -> Self {
        Self(index)
    }
}

/// An immutable graph with a root. It may have parallel edges and self-loops.
#[derive(Debug)]
pub struct Graph {
    ends: Vec<(Node, Node)>,
    outgoing: Adjacency,
    incoming: Adjacency,
}

/// Edges grouped by one of their ends, in their own order within a group.
#[derive(Debug)]
struct Adjacency {
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl Adjacency {
    fn new(node_count: usize, ends: &[(Node, Node)], end: impl Fn(&(Node, Node)) -> Node) -> Self {
        let mut starts = vec![0u32; node_count + 1];
        for edge in ends {
            starts[end(edge).index()] += 1;
        }
        for node in 0..node_count {
            starts[node + 1] += starts[node];
        }
        // Filling each group from its end leaves `starts` at the groups' starts.
        let mut edges = vec![Edge(0); ends.len()];
        for (index, edge) in ends.iter().enumerate().rev() {
            let start = &mut starts[end(edge).index()];
            *start -= 1;
            edges[*start as usize] = Edge::new(index);
        }
        Self { starts, edges }
    }

    fn of(&self, node: Node) -> &[Edge] {
        &self.edges[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }
}

impl Graph {
    /// A graph of `node_count` nodes, at least one, from the source and target of each edge.
    pub fn new(node_count: usize, ends: Vec<(Node, Node)>) -> Self {
        Self {
            outgoing: Adjacency::new(node_count, &ends, |edge| edge.0),
            incoming: Adjacency::new(node_count, &ends, |edge| edge.1),
            ends,
        }
    }

    pub fn node_count(&self) -> usize {
        self.outgoing.starts.len() - 1
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.node_count()).map(Node::new)
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge> + use<> {
        (0..self.ends.len()).map(Edge::new)
    }

    pub fn source(&self, edge: Edge) -> Node {
        self.ends[edge.index()].0
    }

    pub fn target(&self, edge: Edge) -> Node {
        self.ends[edge.index()].1
    }

    pub fn outgoing(&self, node: Node) -> &[Edge] {
        self.outgoing.of(node)
    }

    pub fn incoming(&self, node: Node) -> &[Edge] {
        self.incoming.of(node)
    }

    pub fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.outgoing(node).iter().map(|&edge| self.target(edge))
    }

    pub fn predecessors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.incoming(node).iter().map(|&edge| self.source(edge))
    }

    /// The same nodes, with only some of the edges.
    pub fn filtered(&self, keep: impl Fn(Edge) -> bool) -> Self {
        let ends = self.edges().filter(|&edge| keep(edge)).map(|edge| self.ends[edge.index()]);
        Self::new(self.node_count(), ends.collect())
    }

    /// Marks every node that a path leads to from `seeds`, and the seeds themselves.
    pub fn reachable_from(&self, seeds: impl IntoIterator<Item = Node>) -> Vec<bool> {
        let mut reached = vec![false; self.node_count()];
        let mut open: Vec<Node> = seeds.into_iter().collect();
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut reached[node.index()], true) {
                open.extend(self.successors(node));
            }
        }
        reached
    }
}

#[cfg(test)]
pub mod testing {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    pub fn graph(node_count: usize, edges: &[(usize, usize)]) -> Graph {
        let ends = edges.iter().map(|&(a, b)| (Node::new(a), Node::new(b)));
        Graph::new(node_count, ends.collect())
    }

    /// Small graphs of any shape, in which all nodes are reachable and no edge enters the root.
    pub fn any_graph() -> impl Strategy<Value = Graph> {
        let picks = (vec(0..64usize, 1..12), vec((0..64usize, 0..64usize), 0..14));
        picks.prop_map(|(tree, extra)| {
            let count = tree.len() + 1;
            let tree = (1..).zip(tree).map(|(node, pick)| (pick % node, node));
            let extra = extra.iter().map(|(a, b)| (a % count, 1 + b % (count - 1)));
            graph(count, &tree.chain(extra).collect::<Vec<_>>())
        })
    }
}
