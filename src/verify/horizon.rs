//! Which definitions are stale where.
//!
//! The definitions that dominate a point lie on one path of the dominator tree, and those that a
//! statepoint can separate from it are the earliest of them. So one time, the horizon, tells the
//! stale ones from the fresh. It only falls along an edge, so the highest is settled first.

use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use crate::graph::{Graph, Node};

/// A moment in a preorder walk of the dominator tree, so each is later than all that dominate it.
/// Ops have odd times, and a run starts at an even one.
pub type Time = u32;

/// Whatever is defined before `time` is stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Horizon {
    pub time: Time,
    /// The time of a statepoint that makes it so.
    pub statepoint: Time,
}

impl Horizon {
    pub fn behind(statepoint: Time) -> Self {
        Self { time: statepoint, statepoint }
    }
}

/// The horizon as each run starts, from its start and from the time of its last statepoint.
pub fn at_starts(
    graph: &Graph,
    start: impl Fn(Node) -> Time,
    last_statepoint: &SecondaryMap<Node, Option<Time>>,
) -> SecondaryMap<Node, Horizon> {
    let mut horizons: SecondaryMap<Node, Horizon> = SecondaryMap::with_capacity(graph.node_count());
    let collecting =
        graph.nodes().filter_map(|node| Some((Horizon::behind(last_statepoint[node]?), node)));
    let mut exits: BinaryHeap<_> = collecting.collect();
    while let Some((exit, node)) = exits.pop() {
        for next in graph.successors(node) {
            // Entering a run defines its values anew.
            let entry = Horizon { time: exit.time.min(start(next)), ..exit };
            if entry.time > horizons[next].time {
                horizons[next] = entry;
                exits.extend(last_statepoint[next].is_none().then_some((entry, next)));
            }
        }
    }
    horizons
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use proptest::prelude::*;

    use super::*;
    use crate::graph::{DominatorTree, testing::any_graph};

    proptest! {
        #[test]
        fn a_definition_is_stale_when_a_statepoint_lies_between(graph in any_graph(), mask: u16) {
            let collects = |node: Node| mask >> node.index() & 1 == 1;
            let tree = DominatorTree::new(&graph);
            let (mut starts, mut statepoints) = (SecondaryMap::new(), SecondaryMap::new());
            for (index, (node, _)) in (0..).zip(tree.preorder()) {
                starts[node] = 1 + 2 * index;
                statepoints[node] = collects(node).then_some(2 + 2 * index);
            }
            let horizons = at_starts(&graph, |node| starts[node], &statepoints);

            let dominates = tree.dominance();
            for definition in graph.nodes() {
                let onward = graph.filtered(|edge| graph.target(edge) != definition);
                let reached = onward.reachable_from([definition]);
                let sites = graph.nodes().filter(|&node| reached[node.index()] && collects(node));
                let stale = onward.reachable_from(sites.flat_map(|site| onward.successors(site)));
                for user in graph.nodes().filter(|&user| dominates(definition, user)) {
                    prop_assert_eq!(starts[definition] < horizons[user].time, stale[user.index()]);
                }
            }
        }
    }
}
