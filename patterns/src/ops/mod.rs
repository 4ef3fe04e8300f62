//! The rules that name ops, and how they improve one value.
//!
//! Each value gets a small e-graph of its own, of the ops that it is computed from. All of those have
//! run where the value is made, so a replacement can go right there, even if it may trap. And only that
//! value is replaced, so a rule may make a defined value of poison without the reverse ever happening.

mod code;
mod graph;
pub(crate) mod heap;
mod improve;
mod matching;
mod meaning;
mod rule;

pub use code::{Atom, Code, View};
pub use egg::Symbol;
pub(crate) use graph::{Bound, Graph};
pub use improve::Rulebook;
pub(crate) use meaning::{Integer, Meaning, Outcome, Shape};
pub(crate) use rule::{Case, Guard, OpTerm, Quality, Role, Term, Text};
pub use rule::{Lookup, OpRule, Spelled};
