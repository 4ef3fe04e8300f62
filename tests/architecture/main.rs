//! Keeps the code in the shape that the design page describes.

mod floors;
mod imports;
mod names;
mod runtime;
#[path = "../support/mod.rs"]
mod support;
