//! The ops of a function that the stages ahead of the rewrite start from, found in one walk.

use gc_mlir_dialects::ir::Op;

use crate::model::{Cast, Function, Kind, Meaning};

#[derive(Default)]
pub struct Inventory<'c> {
    pub undefined: Vec<Op<'c>>,
    pub slots: Vec<Op<'c>>,
    /// The casts that may make a reference of something else.
    pub casts: Vec<Op<'c>>,
    /// The offsets from a reference that claim to be in another address space.
    pub strayed: Vec<Op<'c>>,
    /// All stores, and the dialect's loads.
    pub accesses: Vec<Op<'c>>,
    pub calls: Vec<Op<'c>>,
    /// Whether it has any op of the dialect that a hook may stand in for.
    pub has_own_ops: bool,
}

fn is_strayed(offset: Op) -> bool {
    offset.result().ty().address_space() == Some(0) && offset.operand(0).ty().is_gc_operand()
}

impl<'c> Inventory<'c> {
    pub fn of(function: &Function<'c>) -> Self {
        let mut all = Self::default();
        for op in function.op.descendants() {
            match op.kind() {
                Kind::Undef | Kind::Poison => all.undefined.push(op),
                Kind::StackSlot => all.slots.push(op),
                Kind::Cast(Cast::FromInteger | Cast::AddressSpace) => all.casts.push(op),
                Kind::Offset if is_strayed(op) => all.strayed.push(op),
                Kind::Store => all.accesses.push(op),
                Kind::HeapStore | Kind::HeapLoad => {
                    all.has_own_ops = true;
                    all.accesses.push(op);
                }
                Kind::Poll | Kind::Alloc => all.has_own_ops = true,
                Kind::Call | Kind::Statepoint => all.calls.push(op),
                _ => {}
            }
        }
        all
    }
}
