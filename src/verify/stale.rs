//! Finds uses of references that a statepoint has made stale, on their own or inside other values.

use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashSet;

use super::{
    ages::{Age, Ages, Crossing, Source, faulty_comparison},
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    ir::{Kind, is_small_integer},
};

/// The ages of references, of the values that hold them, and of tokens.
pub fn ages<'c>(subject: &Subject<'_, 'c>) -> Ages<'c> {
    let tracked = |value| subject.holds_reference(value) || value.ty().is_token();
    Ages::new(subject, tracked, |step| source(subject, step))
}

fn source<'c>(subject: &Subject<'_, 'c>, Step { op, kind, .. }: Step<'c>) -> Source<'c> {
    let strategy = &subject.function.strategy;
    let fixed_if = |fixed: bool, age| Source::Own(if fixed { age } else { Age::FRESH });
    let takes_references = || op.operands().any(|operand| subject.holds_reference(operand));
    let is_literal = |value: Value<'c>| {
        let kind = value.defining_op().map(|op| subject.kind(op));
        matches!(kind, Some(Kind::Constant | Kind::Null | Kind::Undefined))
    };
    match kind {
        Kind::Null => fixed_if(strategy.null_survives, Age::NULL),
        Kind::Undefined => fixed_if(strategy.undef_survives, Age::CONSTANT),
        Kind::Constant => fixed_if(!strategy.constants_move, Age::CONSTANT),
        // An object on the stack stays where it is.
        Kind::StackSlot if op.result().ty().is_gc_operand() => Source::Own(Age::CONSTANT),
        _ if is_small_integer(op) => Source::Own(Age::CONSTANT),
        Kind::Cast if !takes_references() => {
            fixed_if(!strategy.constants_move && op.operands().all(is_literal), Age::CONSTANT)
        }
        _ if passes_along(op, kind) => Source::Passed,
        Kind::Select | Kind::Lanes => Source::Used,
        _ if op.is("llvm.insertvalue") || op.is("llvm.extractvalue") => Source::Used,
        _ => Source::Own(Age::FRESH),
    }
}

/// Whether the result is as stale as the operand. A projection is, if it has been separated from
/// its statepoint by another; and deopt state counts as used where a call takes it.
fn passes_along(op: Op, kind: Kind) -> bool {
    matches!(kind, Kind::Offset | Kind::Cast | Kind::Relocate | Kind::Result)
        || op.is("gc.deopt_state")
}

pub fn check<'c>(subject: &Subject<'_, 'c>, ages: &Ages<'c>) -> Vec<Diagnostic<'c>> {
    let mut reported = HashSet::new();
    let faults = subject.steps().filter_map(|step| Some((step.op, fault(ages, step)?)));
    let faults = faults.filter(|(_, crossing)| reported.insert(crossing.value));
    faults.map(|(user, crossing)| describe(subject, user, crossing)).collect()
}

fn fault<'c>(ages: &Ages<'c>, Step { op, kind, horizon, .. }: Step<'c>) -> Option<Crossing<'c>> {
    let age = |value| ages.at(value, horizon);
    let (position, crossing) =
        op.operands().enumerate().find_map(|(at, v)| Some((at, age(v)?.stale?)))?;
    let is_cast_away =
        kind == Kind::Cast && op.results().any(|result| ages.time_of(result).is_none());
    match op.name().as_str() {
        "gc.is_null" | "gc.reload" | "gc.root_slot" => None,
        "llvm.extractvalue" if ages.time_of(op.result()).is_none() => None,
        "gc.equal" | "llvm.icmp" => faulty_comparison([age(op.operand(0))?, age(op.operand(1))?]),
        name if name.starts_with("llvm.intr.dbg.") => None,
        _ if passes_along(op, kind) && !is_cast_away => None,
        _ if op.successors().len() == 0 => Some(crossing),
        _ => {
            let mut is_used = vec![true; op.operand_count()];
            let forwarded = (0..op.successors().len()).filter_map(|arm| op.forwarded_operands(arm));
            forwarded.for_each(|operands| is_used[operands].fill(false));
            let mut used = (position..is_used.len()).filter(|&at| is_used[at]);
            used.find_map(|at| age(op.operand(at))?.stale)
        }
    }
}

fn describe<'c>(subject: &Subject<'_, 'c>, user: Op<'c>, crossing: Crossing<'c>) -> Diagnostic<'c> {
    let ty = crossing.value.ty();
    let (message, help) = if ty.is_token() {
        let message = "this uses what a token gave after another statepoint has made that stale";
        (message.to_owned(), "keep each projection right behind its statepoint")
    } else if subject.function.strategy.is_reference(ty) {
        let help =
            "use the result of a gc.relocate, or run --gc-rewrite after the pass that did this";
        ("this uses a stale reference".to_owned(), help)
    } else {
        let help = "take the reference out before the statepoint, and put it back afterwards";
        (format!("this uses a stale reference inside a {ty}"), help)
    };
    with_places(subject, Diagnostic::error(user.location(), message, help), crossing)
}

/// Adds the definition and the statepoint to the report of a use.
pub fn with_places<'c>(
    subject: &Subject<'_, 'c>,
    report: Diagnostic<'c>,
    crossing: Crossing<'c>,
) -> Diagnostic<'c> {
    let statepoint = subject.flow.op_at(crossing.statepoint);
    report
        .with_note(crossing.value.location(), "it is defined here")
        .with_note(statepoint.location(), "its object may move here")
}
