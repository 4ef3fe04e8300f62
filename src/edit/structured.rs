//! Lowers to branches those `scf` and `affine` ops that a pass cannot treat as one op.

use gc_mlir_dialects::ir::{Builder, Op, StructuredLowering};
use hashbrown::HashMap;

use super::hoist_stack_slots;
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{Build, Cast, Dialect, Function, Kind, Meaning},
};

/// Whether upstream lowers `op` straight to branches. It turns the others into these.
fn is_direct(op: Op) -> bool {
    matches!(op.kind(), Kind::If | Kind::For | Kind::Structured)
}

fn is_structured(op: Op) -> bool {
    matches!(op.dialect(), Dialect::Scf | Dialect::Affine)
}

/// Lowers every op that holds a `wanted` one, and every structured op that is itself `opened`,
/// until those stand in the function's own blocks. All other ops stay whole.
pub fn flatten<'c>(
    lowering: &StructuredLowering<'c>,
    function: &Function<'c>,
    mut wanted: impl FnMut(Op<'c>) -> bool,
    opened: impl Fn(Op<'c>) -> bool,
) -> Outcome<'c> {
    let mut again = true;
    let mut hoisted = false;
    while std::mem::take(&mut again) {
        let holders = holders(function.op, &mut wanted);
        // The last op of a block goes first, so that splitting the block moves each op once.
        let mut open: Vec<Op> = function.op.children().filter(|op| op.has_regions()).collect();
        while let Some(op) = open.pop() {
            let held = holders.get(&op).copied();
            if held.is_none() && !(is_structured(op) && opened(op)) {
                continue;
            }
            if !std::mem::replace(&mut hoisted, true) {
                hoist_stack_slots(function.entry(), function.entry());
            }
            if is_direct(op) {
                open.extend(op.children().filter(|inner| inner.has_regions()));
            } else {
                again = true;
            }
            lower(lowering, op, held)?;
        }
        if again {
            let orphan = |op: &Op| {
                op.is_of(Dialect::Affine, Kind::Return)
                    && op.block().parent().dialect() == Dialect::Scf
            };
            let orphans: Vec<Op> = function.op.descendants().filter(orphan).collect();
            orphans.into_iter().try_for_each(|op| lower(lowering, op, None))?;
        }
    }
    Ok(())
}

/// Maps each op that holds a wanted one to the first of those.
fn holders<'c>(
    function: Op<'c>,
    wanted: &mut impl FnMut(Op<'c>) -> bool,
) -> HashMap<Op<'c>, Op<'c>> {
    let mut holders = HashMap::new();
    let outermost = function.children().filter(|op| op.has_regions());
    for held in outermost.flat_map(Op::descendants).filter(|&op| wanted(op)) {
        let mut holder = held.block().parent();
        while holder != function && holders.try_insert(holder, held).is_ok() {
            holder = holder.block().parent();
        }
    }
    holders
}

fn lower<'c>(lowering: &StructuredLowering<'c>, op: Op<'c>, held: Option<Op<'c>>) -> Outcome<'c> {
    if !is_direct(op) {
        // The regions of a terminator are those of a reduction.
        let reductions = op.children().filter(|inner| inner.next().is_none());
        reductions
            .flat_map(Op::children)
            .filter(|exit| exit.is_of(Dialect::Scf, Kind::Return))
            .for_each(return_a_result);
    }
    // Affine ops are only valid on the induction variables of affine loops, so they go together.
    let mut ops = vec![op];
    if op.dialect() == Dialect::Affine {
        let affine =
            |inner: &Op| inner.dialect() == Dialect::Affine && inner.kind() != Kind::Return;
        ops.extend(op.descendants().filter(affine));
    }
    let Some(stuck) = ops.into_iter().find(|&op| !(is_structured(op) && lowering.apply(op))) else {
        return Ok(());
    };
    let message = format!("cannot follow the control flow of {}", stuck.name());
    let error = Diagnostic::error(stuck.location(), message, "lower it to scf or cf first");
    Err(match held {
        Some(held) => error.with_note(held.location(), "it holds this safepoint or barrier"),
        None => error,
    })
}

/// Upstream's lowering would go on using a block argument that it has erased.
fn return_a_result(exit: Op) {
    let value = exit.operand(0);
    if value.defining_block() == Some(exit.block()) {
        let copy = Builder::before(exit).gc(Kind::Cast(Cast::Unrealized), &[value], value.ty());
        exit.set_operand(0, copy);
    }
}
