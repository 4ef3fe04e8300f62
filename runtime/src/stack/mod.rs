//! Walks a stack, and pairs each managed frame with its map or its landing pad.

pub mod deopt;
pub mod landing;
pub mod pads;
mod unwind;
mod walker;

pub use walker::{Walker, walker};
