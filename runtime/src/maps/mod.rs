//! The code that is loaded, with its stack maps and its global roots.

mod images;
pub mod linked;
mod program;
mod unit;

pub use program::Program;
pub use unit::Section;
