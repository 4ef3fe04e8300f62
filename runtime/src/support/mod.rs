//! What every layer may use.

pub mod caller;
pub mod error;
mod machine;
pub mod settings;
pub mod statistics;
mod sync;
pub mod tagging;

pub use sync::lock;
