//! The bundled collector.

mod object;
mod semispace;
mod space;

pub use semispace::Semispace;
