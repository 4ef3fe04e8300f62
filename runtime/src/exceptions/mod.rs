//! Thrown objects, and the exhaustion of the heap or of a stack as one of them.

pub mod exhaustion;
mod thrown;

pub use thrown::{Header, catch, resume, throw};
