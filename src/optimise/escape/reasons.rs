//! Why an allocation has stayed, in words.

use gc_mlir_dialects::ir::Op;

use super::names::{Action, Shape};
use crate::{
    model::{Function, Kind, Meaning, Program, direct_callee, is_reference_cast},
    optimise::is_ordinary,
};

/// The reason, and the op that it speaks of.
pub fn why_it_stays<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    allocation: Op<'c>,
) -> (String, Option<Op<'c>>) {
    let shape = match Shape::of(program, allocation) {
        _ if !is_ordinary(function) => {
            return ("its function is not one that is optimised".to_owned(), None);
        }
        Ok(shape) => shape,
        Err(reason) => return (reason.to_owned(), None),
    };
    let (mut open, mut escapes) = (vec![allocation.result()], Vec::new());
    while let Some(alias) = open.pop() {
        for (op, position) in alias.uses() {
            if is_reference_cast(op) {
                open.push(op.result());
            } else if Action::of(program, shape, op, position) == Action::Escape {
                escapes.push(op);
            }
        }
    }
    // MLIR lists the latest use first. A merge is the reason only if there is no other.
    let is_merge = |op: Op| matches!(op.kind(), Kind::Jump | Kind::Branch | Kind::Switch);
    let Some(op) = escapes.into_iter().rev().min_by_key(|&op| is_merge(op)) else {
        return ("it is used where the optimiser does not follow it".to_owned(), None);
    };
    let reason = match op.kind() {
        _ if is_merge(op) => "it merges with a reference that stays".to_owned(),
        Kind::Return if op.block().parent() == function.op => "it is returned".to_owned(),
        Kind::Throw => "it is thrown".to_owned(),
        Kind::StoreGlobal => "it is stored in a global".to_owned(),
        Kind::Alloc => "it is stored in another object".to_owned(),
        Kind::HeapStore
            if op.operand(0).ty().is_gc_operand()
                && crate::model::uncast(op.operand(0)) == allocation.result() =>
        {
            "it is stored in another object".to_owned()
        }
        Kind::HeapLoad | Kind::HeapStore => {
            "it is accessed at a place that is no known member".to_owned()
        }
        kind if kind.calls() => match direct_callee(op) {
            Some(callee) => format!("it is passed to {callee}"),
            None => "it is passed to an indirect call".to_owned(),
        },
        _ => format!("it is taken by {}", op.name()),
    };
    (reason, Some(op))
}
