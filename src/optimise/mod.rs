//! What LLVM can no longer do once there are statepoints.
//!
//! LLVM inlines no statepoint's callee, turns no statepoint into a jump, and promotes no slot that
//! is a root. All else that it does works as well after the rewrite, so it is left for then, when it
//! cannot merge two addresses across a safepoint or make a derived pointer escape.

mod inlining;
mod recursion;

use gc_mlir_dialects::ir::Builder;
pub use inlining::inline_small_functions;
pub use recursion::recursion_into_loop;

use crate::model::{
    Access, Build, Function, Kind, Meaning, Words, constant_integer, made_by, slot_type,
};

/// Whether promoting the function's stack slots may spare it a root.
pub fn has_reference_slot(function: &Function) -> bool {
    let slots = function.op.children().filter(|op| op.kind() == Kind::StackSlot);
    slots.filter_map(slot_type).any(|ty| function.strategy.holds_reference(ty))
}

/// Stores null wherever the life of a slot starts anew. Promotion would let the old value through.
pub fn start_lives_with_null<'c>(function: &Function<'c>) {
    for op in Vec::from_iter(function.op.descendants().filter(|op| op.block() != function.entry()))
    {
        let slot = match op.kind() {
            Kind::StackSlot => Some(op),
            Kind::LifeStart => made_by(op.operand(0), Kind::StackSlot),
            _ => None,
        };
        let Some((slot, ty)) = slot.zip(slot.and_then(slot_type)) else { continue };
        let builder = Builder::after(op);
        if ty.address_space() == Some(1) {
            builder.store(builder.null(ty), slot.result(), Access::Plain);
        } else if let Some(words) = Words::of(function, ty).filter(|it| !it.references.is_empty()) {
            let count = constant_integer(slot.operand(0)).unwrap_or(0);
            builder.zero(
                slot.result(),
                builder.constant(64, count.saturating_mul(words.bytes() as i64)),
            );
        }
    }
}
