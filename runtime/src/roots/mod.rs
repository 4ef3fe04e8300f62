//! Root enumeration: all that a collector needs to know about stacks, globals and handles.

mod forward;
pub mod handles;
mod mapped;
mod pause;
pub mod thread_locals;

pub use pause::Pause;
