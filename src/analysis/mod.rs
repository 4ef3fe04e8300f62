//! Graph algorithms that the passes share. They know nothing of MLIR, and none of them recurses.

mod components;
mod dominators;
mod epochs;
mod graph;
mod search;

pub use components::components;
pub use dominators::DominatorTree;
pub use epochs::{EpochStart, entry_epochs};
pub use graph::{Edge, Graph, Node};
pub use search::DepthFirst;

#[cfg(test)]
pub use graph::testing;
