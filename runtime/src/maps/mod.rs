//! The code that is loaded, with its stack maps and its global roots.

mod copies;
mod images;
pub mod linked;
mod locate;
mod program;
mod run;
mod section;
mod unit;

pub use program::{Call, Program};
pub use run::Run;
pub use section::Section;
