//! Extended SSA.
//!
//! Where a branch or an assume tells something about a value, the uses that it governs get a
//! `gc.ssa_copy` of that value. A fact then belongs to a name, and needs no notion of place.

mod conditions;
mod names;
mod walk;

use crate::model::{Program, body_of, functions_in};

/// Which values get copies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Everything,
    NullTests,
}

/// Renames in every function of the program's module, managed or not.
pub fn run(program: &Program, scope: Scope) {
    let bodies = Vec::from_iter(functions_in(program.module).filter_map(body_of));
    program.module.context().map_in_parallel(&bodies, |&body| walk::rename(body, scope));
}
