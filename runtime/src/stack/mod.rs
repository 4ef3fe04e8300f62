//! Walks a stack, and pairs each managed frame with its map.

pub mod deopt;
mod unwind;
mod walker;

pub use walker::{Walker, walker};
