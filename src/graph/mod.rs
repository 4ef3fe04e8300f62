//! Graph algorithms. They know nothing of MLIR, and none of them recurses.

mod adjacency;
mod components;
mod dominators;
mod nest;
mod search;
mod sweep;

#[cfg(test)]
pub use adjacency::testing;
pub use adjacency::{Edge, Graph, Node};
pub use components::components;
pub use dominators::DominatorTree;
pub use nest::{Loop, Nest};
pub use search::{DepthFirst, callees_first};
pub use sweep::{Direction, END, Point, START, Sweep};
