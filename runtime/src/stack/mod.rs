//! Walks a stack, and pairs each managed frame with its map or its landing pad.

pub mod deopt;
mod frames;
pub mod landing;
pub mod pads;
mod unwind;
mod walker;

pub use frames::frames;
pub use walker::{Walker, walker};
