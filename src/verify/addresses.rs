//! Finds the address of an object that crosses a statepoint as an integer or a raw pointer.
//!
//! A number that is only computed from addresses, such as a distance, a tag or a hash, is none,
//! unless a reference is made of it.

use std::iter::successors;

use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashSet;

use super::{
    ages::{Age, Ages, Crossing, Source, faulty_comparison},
    stale::{self, with_places},
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    model::{
        Function, Kind, Meaning, Origins, Program, Reach, Spread, arguments_of, is_literal, made_by,
    },
};

/// The addresses that cross a statepoint of a rewritten function. No rewrite can make those right.
///
/// `candidates` has every op that exposes an address, and may have others or erased ones.
pub fn stale_addresses<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    candidates: &[Op<'c>],
) -> Vec<Diagnostic<'c>> {
    let candidates = candidates.iter().copied().filter(|op| op.is_inside(function.op));
    if !may_go_stale(program, function, &casts(function, candidates, is_plainly_fixed)) {
        return Vec::new();
    }
    let subject = Subject::new(program, function);
    // Finding all references that never move costs more than the check itself.
    let mut faults = check(&subject, is_plainly_fixed);
    if !faults.iter().all(|fault| plainly_moves(function, fault.0)) {
        let ages = stale::ages(&subject);
        faults = check(&subject, |value| ages.is_fixed(value));
    }
    faults.into_iter().map(|fault| fault.1).collect()
}

/// Whether [`check`] may find a fault. In real code most addresses are only subtracted from a
/// neighbour, which needs no analysis.
fn may_go_stale<'c>(program: &Program<'c>, function: &Function<'c>, casts: &[Op<'c>]) -> bool {
    const NEAR: usize = 32;
    let origins = spread(function, Reach::Address, casts);
    let is_quiet =
        |op: &Op<'c>| !op.has_regions() && !program.collects(function, *op).moves_objects();
    // No collection comes between the making of an address and `last`.
    let is_fresh_at = |address: Value<'c>, last: Op<'c>| {
        let cast = address.defining_op().filter(|&op| op == origins[&address]);
        successors(cast, |op| op.next().filter(|_| is_quiet(op))).take(NEAR).any(|op| op == last)
    };
    let precedes =
        |a, b: Value<'c>| b.defining_op() == Some(origins[&b]) && is_fresh_at(a, origins[&b]);
    let is_suspect = |address, user: Op<'c>| match user.kind().compares() {
        true => {
            let [a, b] = [0, 1].map(|side| user.operand(side));
            origins.contains_key(&a)
                && origins.contains_key(&b)
                && !precedes(a, b)
                && !precedes(b, a)
        }
        false
            if is_handed_over(address, user)
                && program.collects(function, user).moves_objects() =>
        {
            true
        }
        false => function.consumes_address(user) && !is_fresh_at(address, user),
    };
    origins.keys().any(|&address| address.uses().any(|(user, _)| is_suspect(address, user)))
        || is_restored(function, &spread(function, Reach::Trace, casts))
}

/// Whether `call` is given `address` as a pointer. A number may be no more than a hash.
fn is_handed_over<'c>(address: Value<'c>, call: Op<'c>) -> bool {
    address.ty().address_space().is_some() && arguments_of(call).contains(&address)
}

/// Whether `value` is a constant, or one offset from it.
fn is_plainly_fixed(value: Value) -> bool {
    is_literal(made_by(value, Kind::Offset).map_or(value, |offset| offset.operand(0)))
}

/// Whether `value` is seen at a glance to be a reference that may move.
fn plainly_moves<'c>(function: &Function<'c>, value: Value<'c>) -> bool {
    const FARTHEST: usize = 8;
    let chain = successors(Some(value), |&link| Some(made_by(link, Kind::Offset)?.operand(0)));
    chain.take(FARTHEST).any(|link| match link.defining_op() {
        Some(op) => matches!(op.kind(), Kind::Load | Kind::Relocate | Kind::Reload | Kind::Result),
        None => link.defining_block() == Some(function.entry()),
    })
}

pub fn spread<'c>(function: &Function<'c>, reach: Reach, sources: &[Op<'c>]) -> Origins<'c> {
    Spread { function: function.op, strategy: &function.strategy, reach }.from(sources)
}

/// Each fault, behind the reference whose address it is. `is_fixed` says which ones never move.
pub fn check<'c>(
    subject: &Subject<'_, 'c>,
    is_fixed: impl Fn(Value<'c>) -> bool,
) -> Vec<(Value<'c>, Diagnostic<'c>)> {
    let function = subject.function;
    let casts = casts(function, subject.unpinned(), is_fixed);
    let mut crossings = Vec::new();
    for reach in [Reach::Address, Reach::Trace].into_iter().filter(|_| !casts.is_empty()) {
        let origins = spread(function, reach, &casts);
        if reach == Reach::Address || is_restored(function, &origins) {
            crossings.extend(stale_uses(subject, &origins, reach));
        }
    }
    let mut reported = HashSet::new();
    crossings.retain(|&(cast, ..)| reported.insert(cast));
    let faults = crossings.into_iter().map(|(cast, user, crossing)| {
        let message = "this uses an address that has crossed a safepoint outside a reference";
        let help = "keep the reference, and take its address again after the safepoint";
        let error =
            with_places(subject, Diagnostic::error(user.location(), message, help), crossing);
        (cast.operand(0), function.unsafe_code(error))
    });
    faults.collect()
}

/// Those of `ops` that expose the address of an object that moves.
pub fn casts<'c>(
    function: &Function<'c>,
    ops: impl Iterator<Item = Op<'c>>,
    is_fixed: impl Fn(Value<'c>) -> bool,
) -> Vec<Op<'c>> {
    ops.filter(|&op| function.strategy.exposes_address(op) && !op.operands().all(&is_fixed))
        .collect()
}

/// Each op that must not take one of `origins` as stale as it is, behind the cast that it comes from.
fn stale_uses<'c>(
    subject: &Subject<'_, 'c>,
    origins: &Origins<'c>,
    reach: Reach,
) -> Vec<(Op<'c>, Op<'c>, Crossing<'c>)> {
    let source = |step: Step<'c>| match origins.get(&step.op.result()) == Some(&step.op) {
        true => Source::Own(Age::FRESH),
        false => Source::Passed,
    };
    let ages = Ages::new(subject, |value| origins.contains_key(&value), source);
    let faults =
        subject.steps().filter_map(|Step { op, kind, collects, time, horizon, .. }| {
            let mut sides =
                op.operands().filter_map(|operand| ages.at(operand, horizon)).peekable();
            sides.peek()?;
            let crossing = match reach {
                Reach::Address if kind.compares() => {
                    faulty_comparison([sides.next()?, sides.next()?])
                }
                Reach::Address
                    if collects.moves_objects()
                        && let Some(value) = op
                            .operands()
                            .find(|&it| origins.contains_key(&it) && is_handed_over(it, op)) =>
                {
                    Some(Crossing { value, statepoint: time })
                }
                Reach::Address if !subject.function.consumes_address(op) => None,
                Reach::Trace if !subject.function.strategy.restores_address(op) => None,
                _ => sides.find_map(|age| age.stale),
            }?;
            Some((origins[&crossing.value], op, crossing))
        });
    faults.collect()
}

/// Whether a reference is made of any of `origins`.
pub fn is_restored<'c>(function: &Function<'c>, origins: &Origins<'c>) -> bool {
    origins
        .keys()
        .flat_map(|it| it.uses())
        .any(|(user, _)| function.strategy.restores_address(user))
}
