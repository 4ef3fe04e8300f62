//! Chooses the edges of a control-flow graph that need a poll.
//!
//! Every cycle has a back edge of a depth-first search, whether or not it has a single entry. So
//! polling all back edges covers every cycle, and an edge may go without if each cycle through it
//! has a safepoint anyway. All of this takes near-linear time.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::{
    graph::{DepthFirst, DominatorTree, Edge, Graph, Node, components},
    model::CallExemption,
};

/// The back edges that need a poll, in order. `stops` says which blocks cannot be crossed without
/// reaching a safepoint that counts.
pub fn unpolled_back_edges(
    graph: &Graph,
    stops: impl Fn(Node) -> bool,
    exemption: CallExemption,
) -> Vec<Edge> {
    let mut edges = DepthFirst::new(graph).back_edges;
    if edges.is_empty() {
        return edges;
    }
    edges.sort_unstable();

    let component = components(graph, |node| !stops(node));
    let closes_free_cycle = |edge| {
        let [latch, header] =
            [graph.source(edge), graph.target(edge)].map(|n| component[n.index()]);
        latch.is_some() && latch == header
    };
    if exemption != CallExemption::Dominating {
        edges.retain(|&edge| closes_free_cycle(edge));
        return edges;
    }

    let tree = DominatorTree::new(graph);
    let dominates = tree.dominance();
    let mut nearest_stop: SecondaryMap<Node, Option<Node>> = SecondaryMap::new();
    for (node, parent) in tree.top_down() {
        nearest_stop[node] = if stops(node) { Some(node) } else { nearest_stop[parent] };
    }
    edges.retain(|&edge| {
        let (latch, header) = (graph.source(edge), graph.target(edge));
        match dominates(header, latch) {
            true => !nearest_stop[latch].is_some_and(|stop| dominates(header, stop)),
            false => closes_free_cycle(edge),
        }
    });
    edges
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::testing::{any_graph, graph};

    fn polled(graph: &Graph, stops: &[usize], exemption: CallExemption) -> Vec<(usize, usize)> {
        let edges = unpolled_back_edges(graph, |node| stops.contains(&node.index()), exemption);
        let ends = |edge| (graph.source(edge).index(), graph.target(edge).index());
        edges.into_iter().map(ends).collect()
    }

    #[test]
    fn irreducible_loop_gets_a_poll() {
        let two_entries = graph(3, &[(0, 1), (0, 2), (1, 2), (2, 1)]);
        assert_eq!(polled(&two_entries, &[], CallExemption::Dominating), [(2, 1)]);
    }

    #[test]
    fn calls_on_both_arms_count_only_on_every_path() {
        let diamond = graph(5, &[(0, 1), (1, 2), (1, 3), (2, 4), (3, 4), (4, 1)]);
        assert_eq!(polled(&diamond, &[2, 3], CallExemption::OnEveryPath), []);
        assert_eq!(polled(&diamond, &[2, 3], CallExemption::Dominating), [(4, 1)]);
        assert_eq!(polled(&diamond, &[2], CallExemption::OnEveryPath), [(4, 1)]);
    }

    #[test]
    fn a_call_before_the_loop_does_not_count() {
        let simple = graph(3, &[(0, 1), (1, 2), (2, 2)]);
        assert_eq!(polled(&simple, &[1], CallExemption::Dominating), [(2, 2)]);
        assert_eq!(polled(&simple, &[2], CallExemption::Dominating), []);
    }

    proptest! {
        #[test]
        fn no_cycle_is_left_without_a_safepoint(graph in any_graph(), mask: u16, llvm: bool) {
            let stops = |node: Node| mask >> node.index() & 1 == 1;
            let rule = if llvm { CallExemption::Dominating } else { CallExemption::OnEveryPath };
            let polls = unpolled_back_edges(&graph, stops, rule);
            let free = graph.filtered(|e| !polls.contains(&e) && !stops(graph.source(e)));
            for node in free.nodes() {
                prop_assert!(!free.reachable_from(free.successors(node))[node.index()]);
            }
        }
    }
}
