//! Checks leaves, and that every safepoint has become a statepoint with roots.

use gc_mlir_dialects::{gc::Statepoint, ir::Op};
use hashbrown::{HashMap, HashSet};

use super::subject::{Step, Subject};
use crate::{
    diagnostic::Diagnostic,
    model::{
        Collects, Function, Kind, Linkage, Meaning, Program, Role, attr, direct_callee, slot_number,
    },
};

/// The callers of a leaf have no roots, so it must not collect at `safepoint`.
pub fn collecting_leaf<'c>(function: &Function<'c>, safepoint: Op<'c>) -> Option<Diagnostic<'c>> {
    let help = "do not declare it a leaf, or declare what it calls a leaf too";
    (function.role == Role::Leaf || function.op.has(attr::INFERRED_LEAF)).then(|| {
        broken_promise(function, function.op, ("a leaf function may collect", help), safepoint)
    })
}

fn broken_promise<'c>(
    function: &Function<'c>,
    leaf: Op<'c>,
    (message, help): (&'static str, &'static str),
    safepoint: Op<'c>,
) -> Diagnostic<'c> {
    let error = Diagnostic::error(leaf.location(), message, help);
    function.unsafe_code(error.with_note(safepoint.location(), "objects may move here"))
}

/// The calls that are marked as leaves though their callee is none.
pub fn marked_as_leaves<'c>(subject: &Subject<'_, 'c>) -> Vec<Op<'c>> {
    let leaves =
        subject.steps().filter(|it| it.kind == Kind::Call && it.collects <= Collects::Perhaps);
    let is_no_leaf =
        |&op: &Op<'c>| direct_callee(op).is_some_and(|it| !subject.program.calls.is_leaf(it));
    leaves.map(|step| step.op).filter(is_no_leaf).collect()
}

/// `safepoints` has the first of each managed function that has any.
pub fn false_leaf<'c>(
    program: &Program<'c>,
    call: Op<'c>,
    safepoints: &HashMap<Op<'c>, Op<'c>>,
) -> Option<Diagnostic<'c>> {
    let help = "do not mark the call as a leaf, or declare the function one";
    let safepoint = *safepoints.get(&program.callee(call)?)?;
    Some(broken_promise(
        program.functions.first()?,
        call,
        ("this leaf call may collect", help),
        safepoint,
    ))
}

/// The inferred leaves whose callers may reach another body than one that is checked here.
pub fn unchecked_leaves<'c>(program: &Program<'c>) -> impl Iterator<Item = Diagnostic<'c>> {
    let managed: HashSet<Op> = program.functions.iter().map(|function| function.op).collect();
    let leaves = program.module.children().filter(|op| op.has(attr::INFERRED_LEAF));
    leaves.filter(move |&op| !managed.contains(&op) || !Linkage::of(op).is_exact()).map(|leaf| {
        let message = "this is taken for a leaf, but its calls may reach code that is not checked";
        let help = "remove gc.inferred_leaf and gc.placed, and run --gc-place-safepoints again";
        Diagnostic::error(leaf.location(), message, help)
    })
}

/// The calls that return twice, and have roots that are updated only until their first return.
pub fn second_returns<'c>(subject: &Subject<'_, 'c>) -> Vec<Diagnostic<'c>> {
    let statepoints = subject.steps().filter(|step| step.kind == Kind::Statepoint);
    let resumed = statepoints.filter(|s| subject.program.resumption(s.op).is_some());
    let errors = resumed.filter_map(|Step { op, .. }| {
        let statepoint = Statepoint::of(op)?;
        let is_spill = |op: &Op| {
            op.kind() == Kind::Spill && statepoint.slots().any(|slot| slot == slot_number(*op))
        };
        let is_used = |op: &Op| op.kind() == Kind::Relocate && op.result().is_used();
        let relocate = statepoint.projections().find(is_used);
        let root = relocate.or_else(|| subject.function.op.children().find(is_spill))?;
        let message = "this call returns twice, and a root of it is stale the second time";
        let error = Diagnostic::error(op.location(), message, "run --gc-rewrite");
        Some(error.with_note(root.location(), "this is the root"))
    });
    errors.collect()
}

/// The safepoints that would go out without roots.
pub fn unfinished<'c>(subject: &Subject<'_, 'c>) -> Vec<Diagnostic<'c>> {
    let help = "run --gc-rewrite, or declare the callee a leaf";
    let message = |op: Op| format!("this {} may collect, but has no roots", op.name());
    let pending = subject.steps().filter(|step| step.collects == Collects::Pending);
    pending.map(|step| Diagnostic::error(step.op.location(), message(step.op), help)).collect()
}
