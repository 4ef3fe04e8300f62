//! What LLVM can no longer do once there are statepoints.
//!
//! LLVM inlines no statepoint's callee, turns no statepoint into a jump, and promotes no slot that
//! is a root. All else that it does works as well after the rewrite, so it is left for then, when it
//! cannot merge two addresses across a safepoint or make a derived pointer escape.

mod inlining;
mod recursion;

pub use inlining::inline_small_functions;
pub use recursion::recursion_into_loop;

use crate::model::{Function, Kind, Meaning, slot_type};

/// Whether promoting the function's stack slots may spare it a root.
pub fn has_reference_slot(function: &Function) -> bool {
    let slots = function.op.children().filter(|op| op.kind() == Kind::StackSlot);
    slots.filter_map(slot_type).any(|ty| function.strategy.holds_reference(ty))
}
