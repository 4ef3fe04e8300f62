//! The epoch of each stretch.
//!
//! One comparison of epochs tells whether a use is stale, and a reference needs a new name in just
//! the epochs that it lives through.

use cranelift_entity::PrimaryMap;

use super::snapshot::{Snapshot, Stretch};
use crate::{
    analysis::{EpochStart, entry_epochs},
    graph::Node,
};

/// An epoch, named by the stretch that starts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Epoch(pub Stretch);

/// The epoch at the entry of each block.
pub struct Epochs(PrimaryMap<Node, Epoch>);

impl Epochs {
    pub fn new(snapshot: &Snapshot) -> Self {
        let starts =
            entry_epochs(snapshot.cfg, |block| matches!(snapshot.exits[block], Stretch::After(_)));
        let epoch = |start: &EpochStart| match *start {
            EpochStart::Entry(block) => Epoch(Stretch::Entry(block)),
            EpochStart::LastStatepoint(block) => Epoch(snapshot.exits[block]),
        };
        Self(starts.values().map(epoch).collect())
    }

    pub fn at(&self, stretch: Stretch) -> Epoch {
        match stretch {
            Stretch::Entry(block) => self.0[block],
            Stretch::After(_) => Epoch(stretch),
        }
    }
}
