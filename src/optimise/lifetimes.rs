//! Keeps each object alive for as long as the input does, in a program that can tell.
//!
//! An object is alive up to its last use, which may be an access that is about to go.

use gc_mlir_dialects::ir::{Builder, Op};

use crate::model::{Build, Function, Kind, Meaning, attr, is_null, uncast};

fn may_go(op: Op) -> bool {
    use Kind::*;
    matches!(op.kind(), HeapLoad | HeapStore | Length | LayoutData | IsInstance | IsNull | Equal)
}

/// Puts a `gc.keep_alive` of its references in front of each op that may go. It is optional: unlike the
/// program's own, it lets an object dissolve, and then keeps the members.
pub fn hold(function: &Function) {
    for op in Vec::from_iter(function.op.descendants().filter(|&op| may_go(op))) {
        let object = op.operands().skip(usize::from(op.kind() == Kind::HeapStore));
        for reference in object.filter(|it| it.ty().is_gc_operand()) {
            Builder::before(op).perform(Kind::KeepAlive, &[reference]).mark(attr::OPTIONAL);
        }
    }
}

/// Removes each one that keeps nothing, or whose op has stayed.
pub fn release(function: &Function) {
    let is_ours = |op: &Op| op.kind() == Kind::KeepAlive && op.has(attr::OPTIONAL);
    for op in Vec::from_iter(function.op.descendants().filter(is_ours)) {
        let (kept, next) = (uncast(op.operand(0)), op.next());
        let accesses = |it: &Op| matches!(it.kind(), Kind::HeapLoad | Kind::HeapStore);
        match next.filter(accesses).is_some_and(|it| it.operands().map(uncast).any(|it| it == kept))
        {
            false if !is_null(kept) => op.remove_attribute(attr::OPTIONAL),
            _ => op.erase(),
        }
    }
}
