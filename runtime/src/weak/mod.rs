//! All that refers to objects without keeping them alive. It is settled once a collector has traced
//! what the roots reach.

mod ephemerons;
pub mod finalizers;
pub mod hashes;
mod settlement;
mod tracer;

pub use settlement::Settlement;
pub use tracer::Tracer;
