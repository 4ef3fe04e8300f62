//! Lowers to branches those `scf` and `affine` ops that a pass cannot treat as one op.

use gc_mlir_dialects::ir::{Builder, Op, StructuredLowering};
use hashbrown::HashMap;

use super::inline::hoist_stack_slots;
use crate::{
    diagnostic::{Diagnostic, Outcome},
    program::Function,
};

/// The ops that upstream lowers straight to branches. It turns the others into these.
const DIRECT: [&str; 5] =
    ["scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"];

fn is_structured(op: Op) -> bool {
    matches!(op.dialect(), "scf" | "affine")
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
            if DIRECT.contains(&op.name().as_str()) {
                open.extend(op.children().filter(|inner| inner.has_regions()));
            } else {
                again = true;
            }
            lower(lowering, op, held)?;
        }
        if again {
            let orphan = |op: &Op| op.is("affine.yield") && op.block().parent().dialect() == "scf";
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
    if op.is("scf.parallel") {
        op.descendants().filter(|inner| inner.is("scf.reduce.return")).for_each(return_a_result);
    }
    // Affine ops are only valid on the induction variables of affine loops, so they go together.
    let mut ops = vec![op];
    if op.dialect() == "affine" {
        let affine = |inner: &Op| inner.dialect() == "affine" && !inner.is("affine.yield");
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
        let name = "builtin.unrealized_conversion_cast";
        exit.set_operand(0, Builder::before(exit).value(name, &[value], value.ty()));
    }
}
