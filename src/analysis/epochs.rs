//! The heap's addresses, put into SSA form as if they were one variable.
//!
//! Each statepoint starts an epoch, and so does each block where different ones meet. Where a
//! definition dominates a use, the two are in the same epoch exactly when no path between them
//! crosses a statepoint.

use cranelift_entity::{EntityRef, PrimaryMap};
use gc_mlir_dialects::ir::Op;
use hashbrown::HashMap;

use crate::{
    graph::{DominatorTree, Graph, Node},
    model::Flow,
};

/// Where an epoch starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EpochStart {
    Entry(Node),
    /// At the last statepoint of a block.
    LastStatepoint(Node),
}

/// The epoch at the entry of each block. `collects` says which blocks hold a statepoint.
///
/// This takes the graph along which epochs flow, with a root that leads to each of their starts.
/// Different ones meet at a block exactly when nothing but the root dominates it there.
pub fn entry_epochs(cfg: &Graph, collects: impl Fn(Node) -> bool) -> PrimaryMap<Node, EpochStart> {
    let entry = |block: Node| Node::new(1 + block.index());
    let mut started: Vec<_> =
        [Node::ROOT].into_iter().chain(cfg.nodes()).map(EpochStart::Entry).collect();

    let mut edges = vec![(Node::ROOT, entry(Node::ROOT))];
    for block in cfg.nodes() {
        let mut exit = entry(block);
        if collects(block) {
            exit = Node::new(started.len());
            started.push(EpochStart::LastStatepoint(block));
            edges.push((Node::ROOT, exit));
        }
        edges.extend(cfg.successors(block).map(|successor| (exit, entry(successor))));
    }

    let flow = Graph::new(started.len(), edges);
    for (node, dominator) in DominatorTree::new(&flow).top_down() {
        if dominator != Node::ROOT {
            started[node.index()] = started[dominator.index()];
        }
    }
    cfg.nodes().map(|block| started[entry(block).index()]).collect()
}

/// Where the epoch of an op starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OpEpoch<'c> {
    Entry(Node),
    After(Op<'c>),
}

/// The epoch in which each op of a flow runs, if those that `collect` start one.
pub fn op_epochs<'c>(
    flow: &Flow<'c>,
    collect: impl Fn(Op<'c>) -> bool,
) -> HashMap<Op<'c>, OpEpoch<'c>> {
    let last = Vec::from_iter(
        flow.graph.nodes().map(|run| flow.ops(run).filter(|&op| collect(op)).last()),
    );
    let mut epochs = HashMap::new();
    for (run, &start) in &entry_epochs(&flow.graph, |run| last[run.index()].is_some()) {
        let first = match start {
            EpochStart::Entry(run) => OpEpoch::Entry(run),
            EpochStart::LastStatepoint(run) => {
                OpEpoch::After(last[run.index()].expect("it collects"))
            }
        };
        flow.ops(run).fold(first, |epoch, op| {
            epochs.insert(op, epoch);
            if collect(op) { OpEpoch::After(op) } else { epoch }
        });
    }
    epochs
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::testing::any_graph;

    proptest! {
        #[test]
        fn epochs_differ_when_a_statepoint_lies_between(cfg in any_graph(), mask: u16) {
            let collects = |block: Node| mask >> block.index() & 1 == 1;
            let epochs = entry_epochs(&cfg, collects);
            let tree = DominatorTree::new(&cfg);
            let dominates = tree.dominance();

            for definition in cfg.nodes() {
                // Entering the block again would define the value anew.
                let onward = cfg.filtered(|edge| cfg.target(edge) != definition);
                let reached = onward.reachable_from([definition]);
                let sites = cfg.nodes().filter(|&block| reached[block.index()] && collects(block));
                let stale = onward.reachable_from(sites.flat_map(|site| onward.successors(site)));
                for user in cfg.nodes().filter(|&user| dominates(definition, user)) {
                    prop_assert_eq!(epochs[definition] != epochs[user], stale[user.index()]);
                }
            }
        }
    }
}
