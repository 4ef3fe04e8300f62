//! The edits that several stages share.

mod branch;
mod inline;
mod invoke;
mod spaces;
mod statepoints;
mod structured;

pub use self::{branch::*, inline::*, invoke::*, spaces::*, statepoints::*, structured::*};
