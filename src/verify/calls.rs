//! Checks leaves, and that every safepoint has become a statepoint with roots.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Callee, Op},
};
use hashbrown::HashMap;

use super::{
    frames::slot_number,
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    ir::Kind,
    program::{CallClass, Function, Role, leaves, resumptions::Resumption},
};

/// The first op at which the function may collect. A tail call may, though it needs no roots.
pub fn first_safepoint<'c>(subject: &Subject<'_, 'c>) -> Option<Op<'c>> {
    let is_tail = |step: &Step<'c>| {
        step.kind == Kind::Call && subject.program.calls.classify(step.op) == CallClass::Tail
    };
    let mut steps = subject.steps();
    steps.find(|step| subject.is_safepoint(step.op, step.kind) || is_tail(step)).map(|step| step.op)
}

/// The callers of a leaf have no roots, so it must not collect at `safepoint`.
pub fn collecting_leaf<'c>(function: &Function<'c>, safepoint: Op<'c>) -> Option<Diagnostic<'c>> {
    let help = "do not declare it a leaf, or declare what it calls a leaf too";
    (function.role == Role::Leaf || leaves::is_inferred_leaf(function.op))
        .then(|| broken_promise(function.op, "a leaf function may collect", help, safepoint))
}

/// LLVM does not check its own spelling of a leaf, so there this is only a warning.
fn broken_promise<'c>(
    leaf: Op<'c>,
    message: &'static str,
    help: &'static str,
    safepoint: Op<'c>,
) -> Diagnostic<'c> {
    let error = Diagnostic::error(leaf.location(), message, help)
        .with_note(safepoint.location(), "objects may move here");
    let is_ours = leaf.attribute("gc.leaf").is_some() || leaves::is_inferred_leaf(leaf);
    if is_ours { error } else { error.only_warn() }
}

/// The calls that are marked as leaves though their callee, which comes with each, is none.
pub fn marked_as_leaves<'c>(subject: &Subject<'_, 'c>) -> Vec<(Op<'c>, Op<'c>)> {
    let calls = &subject.program.calls;
    let marked =
        subject.steps().filter(|s| s.kind == Kind::Call && calls.classify(s.op) == CallClass::Leaf);
    let with_callee = marked.filter_map(|Step { op, .. }| match op.as_call()?.callee {
        Callee::Direct(symbol) if !calls.is_leaf(symbol) => {
            Some((op, subject.program.symbol(symbol)?))
        }
        _ => None,
    });
    with_callee.collect()
}

/// `safepoints` has the first of each managed function that has any.
pub fn false_leaf<'c>(
    (call, callee): (Op<'c>, Op<'c>),
    safepoints: &HashMap<Op<'c>, Op<'c>>,
) -> Option<Diagnostic<'c>> {
    let help = "do not mark the call as a leaf, or declare the function one";
    Some(broken_promise(call, "this leaf call may collect", help, *safepoints.get(&callee)?))
}

/// The calls that return twice, and have roots that are updated only until their first return.
pub fn second_returns<'c>(subject: &Subject<'_, 'c>) -> Vec<Diagnostic<'c>> {
    let statepoints = subject.steps().filter(|step| step.kind == Kind::Statepoint);
    let resumed = statepoints.filter(|s| Resumption::of(subject.program, s.op, s.kind).is_some());
    let errors = resumed.filter_map(|Step { op, .. }| {
        let statepoint = Statepoint::of(op)?;
        let is_spill =
            |op: &Op| op.is("gc.spill") && statepoint.slots().any(|slot| slot == slot_number(*op));
        let relocate =
            statepoint.projections().find(|op| op.is("gc.relocate") && op.result().is_used());
        let root = relocate.or_else(|| subject.function.op.children().find(is_spill))?;
        let message = "this call returns twice, and a root of it is stale the second time";
        Some(
            Diagnostic::error(op.location(), message, "run --gc-rewrite")
                .with_note(root.location(), "this is the root"),
        )
    });
    errors.collect()
}

/// The safepoints that would go out without roots.
pub fn unfinished<'c>(subject: &Subject<'_, 'c>) -> Vec<Diagnostic<'c>> {
    let is_unfinished =
        |s: &Step<'c>| subject.is_safepoint(s.op, s.kind) && !subject.moves_objects(s.op, s.kind);
    let errors = subject.steps().filter(is_unfinished).map(|Step { op, .. }| {
        let message = format!("this {} may collect, but has no roots", op.name());
        Diagnostic::error(op.location(), message, "run --gc-rewrite, or declare the callee a leaf")
    });
    errors.collect()
}
