//! The code that is loaded, with its stack maps and its global roots.

mod copies;
pub mod engines;
mod images;
pub mod linked;
mod locate;
pub mod places;
mod program;
mod run;
mod section;
mod unit;

pub use program::{Call, Program};
pub use run::Run;
pub use section::Section;
pub use unit::Unit;
