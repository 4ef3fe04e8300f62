//! Keeps the members of an object in values, and makes it only on the paths where it escapes.
//!
//! A *name* is an allocation, or a block argument that gets nothing but names and null. It starts out
//! *virtual*, and is *real* behind an escape, or behind a merge with a path that has one. A name hands
//! its object on to a block argument only as its own last use, so no two names share an object. Each can
//! then be worked out alone, and no object is ever made twice.
//!
//! An object in a member of another escapes for now. It gets its turn when the other has gone.

mod apply;
mod names;
mod plan;
mod reasons;

pub use reasons::why_it_stays;

use crate::model::{Flow, Function, Program};

/// Returns whether anything has changed. The old allocations and arguments stay, without uses.
pub fn run<'c>(program: &Program<'c>, function: &Function<'c>, flow: &Flow<'c>) -> bool {
    let names = plan::choose(program, function, flow).unwrap_or_default();
    apply::dissolve(program, flow, &names);
    !names.is_empty()
}
