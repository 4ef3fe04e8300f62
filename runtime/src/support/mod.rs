//! What every layer may use.

pub mod error;
pub mod settings;
pub mod statistics;
mod sync;

pub use sync::lock;
