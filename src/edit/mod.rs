//! The edits that several stages share.

mod branch;
mod inline;
mod invoke;
mod statepoints;
mod structured;

pub use self::{branch::*, inline::*, invoke::*, statepoints::*, structured::*};
