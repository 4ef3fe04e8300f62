//! Finds uses of references that a statepoint has made stale, on their own or inside other values.

use gc_mlir_dialects::{gc::Relocate, ir::Op};
use hashbrown::HashSet;

use super::{
    ages::{Age, Ages, Crossing, Source, faulty_comparison},
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    model::{Kind, is_literal, is_small_integer},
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
    match kind {
        Kind::Null => fixed_if(strategy.null_survives, Age::NULL),
        Kind::Undef | Kind::Poison => fixed_if(strategy.undef_survives, Age::CONSTANT),
        Kind::Constant => fixed_if(!strategy.constants_move, Age::CONSTANT),
        // An object on the stack stays where it is.
        Kind::StackSlot if op.result().ty().is_gc_operand() => Source::Own(Age::CONSTANT),
        _ if is_small_integer(op) => Source::Own(Age::CONSTANT),
        Kind::Cast(_) if !takes_references() => {
            fixed_if(!strategy.constants_move && op.operands().all(is_literal), Age::CONSTANT)
        }
        Kind::Relocate if let Some(relocate) = Relocate::of(op) => match relocate.inputs() {
            taken if taken.iter().all(|&value| subject.holds_reference(value)) => {
                Source::Relocated(taken)
            }
            _ => Source::Passed,
        },
        _ if passes_along(kind) => Source::Passed,
        Kind::Select | Kind::Lanes(_) | Kind::Insert | Kind::Extract => Source::Used,
        _ => Source::Own(Age::FRESH),
    }
}

/// Whether the result is as stale as the operand. A projection is, if it has been separated from
/// its statepoint by another; and deopt state counts as used where a call takes it.
fn passes_along(kind: Kind) -> bool {
    matches!(kind, Kind::Offset | Kind::Cast(_) | Kind::Relocate | Kind::Result | Kind::DeoptState)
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
    let gives_no_reference = || op.results().any(|result| ages.time_of(result).is_none());
    match kind {
        Kind::IsNull | Kind::Reload | Kind::RootSlot | Kind::Debug => None,
        Kind::Extract if gives_no_reference() => None,
        Kind::Cast(_) if gives_no_reference() => Some(crossing),
        Kind::Equal | Kind::Compare => {
            faulty_comparison([age(op.operand(0))?, age(op.operand(1))?])
        }
        _ if passes_along(kind) => None,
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
    let statepoint = subject.at(crossing.statepoint).op;
    report
        .with_note(crossing.value.location(), "it is defined here")
        .with_note(statepoint.location(), "its object may move here")
}
