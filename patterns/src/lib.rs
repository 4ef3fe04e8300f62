//! The rewrite rules of gc-mlir, and the e-graph that runs them. Nothing here knows MLIR.
//!
//! The `.rules` files beside this crate hold the rules, and `docs/rules.md` describes their
//! language.
//!
//! | Module | Job |
//! |---|---|
//! | [`term`], [`facts`] | What rules speak of |
//! | [`rule`] | Reading rules |
//! | [`check`] | Running a rule's own tests, and checking it on a model of a moving heap |
//! | [`engine`] | Saturating a function with the rules about references, and extracting the result |
//! | [`ops`] | The same for what lies around one op, with the rules that name ops |
//!
//! This crate is internal to gc-mlir. The rule language is the stable interface.

pub mod check;
pub mod engine;
pub mod facts;
pub mod ops;
pub mod rule;
pub mod term;
