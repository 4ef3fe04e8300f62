//! What LLVM can no longer do once there are statepoints.
//!
//! LLVM inlines no statepoint's callee, turns no statepoint into a jump, and promotes no slot that
//! is a root. All else that it does works as well after the rewrite, so it is left for then, when it
//! cannot merge two addresses across a safepoint or make a derived pointer escape.

mod inlining;
pub mod promotion;
mod recursion;

pub use inlining::inline_small_functions;
pub use recursion::recursion_into_loop;
