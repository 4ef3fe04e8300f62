//! What the linker, and code that placement does not read, can do with a function.

use gc_mlir_dialects::ir::{Attribute, Op};

use crate::{expand::native::NATIVE, place::calls::has_bundles, program::directives};

/// The symbol whose address `op` gives.
pub fn named_symbol(op: Op<'_>) -> Option<Attribute<'_>> {
    match op.name().as_str() {
        "llvm.mlir.addressof" => op.inherent("global_name"),
        "func.constant" => op.inherent("value"),
        _ => None,
    }
}

/// Whether a call asks for what only a statepoint gives: deopt state, a transition, an id, or room
/// to be patched into another call.
pub fn is_special_call(call: Op) -> bool {
    call.is("gc.call")
        || call.attribute(NATIVE).is_some()
        || has_bundles(call)
        || directives::entries(call).any(directives::is_absorbed)
}
