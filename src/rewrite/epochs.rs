//! Epochs: the heap's addresses, put into SSA form as if they were one variable.
//!
//! Each statepoint starts an epoch, and so does each block where different ones meet. Where a
//! definition dominates a use, the two are in the same epoch exactly when no path between them
//! crosses a statepoint. So one comparison tells whether a use is stale, and a reference needs a
//! new name in just the epochs that it lives through.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::snapshot::{Snapshot, Stretch};
use crate::analysis::{DominatorTree, Graph, Node};

/// An epoch, named by the stretch that starts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Epoch(pub Stretch);

/// The epoch at the entry of each block.
pub struct Epochs(PrimaryMap<Node, Epoch>);

impl Epochs {
    /// Takes the graph along which epochs flow, with a root that leads to each of their starts.
    /// Different ones meet at a block exactly when nothing but the root dominates it there.
    pub fn new(snapshot: &Snapshot) -> Self {
        let cfg = snapshot.cfg;
        let entry = |block: Node| Node::new(1 + block.index());
        let mut started: Vec<Epoch> = [Node::ROOT]
            .into_iter()
            .chain(cfg.nodes())
            .map(|block| Epoch(Stretch::Entry(block)))
            .collect();

        let mut edges = vec![(Node::ROOT, entry(Node::ROOT))];
        for (block, &last) in &snapshot.exits {
            let mut exit = entry(block);
            if let Stretch::After(_) = last {
                exit = Node::new(started.len());
                started.push(Epoch(last));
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
        Self(cfg.nodes().map(|block| started[entry(block).index()]).collect())
    }

    pub fn at(&self, stretch: Stretch) -> Epoch {
        match stretch {
            Stretch::Entry(block) => self.0[block],
            Stretch::After(_) => Epoch(stretch),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::analysis::testing::{any_graph, filtered};

    proptest! {
        #[test]
        fn epochs_differ_when_a_statepoint_lies_between(cfg in any_graph(), mask: u16) {
            let collects = |block: Node| mask >> block.index() & 1 == 1;
            let mut snapshot = Snapshot::new(&cfg);
            for block in cfg.nodes().filter(|&block| collects(block)) {
                snapshot.add_site(block);
            }
            let epochs = Epochs::new(&snapshot);
            let tree = DominatorTree::new(&cfg);
            let dominates = tree.dominance();

            for definition in cfg.nodes() {
                // Entering the block again would define the value anew.
                let onward = filtered(&cfg, |edge| cfg.target(edge) != definition);
                let reached = onward.reachable_from([definition]);
                let sites = cfg.nodes().filter(|&block| reached[block.index()] && collects(block));
                let stale = onward.reachable_from(sites.flat_map(|site| onward.successors(site)));
                for user in cfg.nodes().filter(|&user| dominates(definition, user)) {
                    let [then, now] = [definition, user].map(|b| epochs.at(Stretch::Entry(b)));
                    prop_assert_eq!(then != now, stale[user.index()]);
                }
            }
        }
    }
}
