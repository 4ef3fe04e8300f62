//! What every layer may use.

pub mod caller;
pub mod error;
pub mod settings;
pub mod statistics;
mod sync;
pub mod tagging;

pub use sync::lock;
