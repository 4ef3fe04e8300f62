//! Depth-first search.

use cranelift_entity::EntityRef;

use super::{Edge, Graph, Node};

/// What a depth-first search from the root finds. It ignores unreachable nodes.
pub struct DepthFirst {
    /// The nodes in the order they were entered.
    pub preorder: Vec<Node>,
    /// For each position in `preorder`, the position of the node it was entered from.
    pub parents: Vec<u32>,
    /// The nodes in the order they were left. In reverse, each comes after its dominators.
    pub postorder: Vec<Node>,
    /// The edges to a node that had not been left yet. Every cycle has one, even an irreducible
    /// one.
    pub back_edges: Vec<Edge>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Open,
    Left,
}

/// Orders `count` functions so that each comes after its callees, as far as cycles allow.
pub fn callees_first(count: usize, calls: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    // The root leads to every function.
    let node = |function: usize| Node::new(function + 1);
    let roots = (0..count).map(|function| (Node::ROOT, node(function)));
    let graph =
        Graph::new(count + 1, roots.chain(calls.map(|(a, b)| (node(a), node(b)))).collect());
    DepthFirst::new(&graph)
        .postorder
        .iter()
        .filter_map(|node| node.index().checked_sub(1))
        .collect()
}

impl Graph {
    /// The nodes that can be reached, each behind all that lead to it without closing a cycle.
    pub fn reverse_postorder(&self) -> Vec<Node> {
        DepthFirst::new(self).postorder.into_iter().rev().collect()
    }
}

impl DepthFirst {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.node_count();
        let mut search = Self {
            preorder: Vec::with_capacity(count),
            parents: Vec::with_capacity(count),
            postorder: Vec::with_capacity(count),
            back_edges: Vec::new(),
        };
        let mut states = vec![State::New; count];
        states[Node::ROOT.index()] = State::Open;
        search.preorder.push(Node::ROOT);
        search.parents.push(0);

        let mut path = vec![(0, graph.outgoing(Node::ROOT).iter())];
        while let Some((position, edges)) = path.last_mut() {
            let Some(&edge) = edges.next() else {
                let node = search.preorder[*position as usize];
                states[node.index()] = State::Left;
                search.postorder.push(node);
                path.pop();
                continue;
            };
            let target = graph.target(edge);
            match states[target.index()] {
                State::New => {
                    states[target.index()] = State::Open;
                    search.parents.push(*position);
                    path.push((search.preorder.len() as u32, graph.outgoing(target).iter()));
                    search.preorder.push(target);
                }
                State::Open => search.back_edges.push(edge),
                State::Left => {}
            }
        }
        search
    }
}
