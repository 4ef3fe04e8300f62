//! Finds the address of an object that crosses a statepoint as an integer or a raw pointer.
//!
//! A number that is only computed from addresses, such as a distance, a tag or a hash, is none,
//! unless a reference is made of it.

mod spread;

use std::iter::successors;

use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashSet;
pub use spread::{Origins, Reach, Spread};

use super::{
    ages::{Age, Ages, Crossing, Source, faulty_comparison},
    stale::with_places,
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    ir::{Kind, Kinds, is_address_cast, is_small_integer},
    program::{Function, strategy::Strategy},
};

/// Whether `op` turns a reference into something else.
pub fn exposes_address<'c>(strategy: &Strategy<'c>, op: Op<'c>) -> bool {
    let names = [
        "builtin.unrealized_conversion_cast",
        "gc.address",
        "llvm.addrspacecast",
        "llvm.ptrtoaddr",
        "llvm.ptrtoint",
    ];
    (names.contains(&op.name().as_str()) || is_address_cast(op))
        && op.operands().any(|operand| strategy.holds_reference(operand.ty()))
        && !op.results().any(|result| strategy.holds_reference(result.ty()))
}

/// Whether [`check`] may find a fault in a function without nested regions, in which `casts` expose
/// addresses. In real code most are only subtracted from a neighbour, which needs no analysis.
pub fn may_go_stale<'c>(kinds: &Kinds<'c>, function: &Function<'c>, casts: &[Op<'c>]) -> bool {
    const NEAR: usize = 32;
    let casts = Vec::from_iter(casts.iter().copied().filter(|op| !op.operands().all(is_literal)));
    let [origins, traces] =
        [Reach::Address, Reach::Trace].map(|reach| Spread { kinds, function, reach }.from(&casts));
    let is_quiet = |op: &Op<'c>| {
        !matches!(kinds.of(*op), Kind::Call | Kind::Statepoint) && !op.is("llvm.call_intrinsic")
    };
    // No collection comes between the making of an address and `last`.
    let is_fresh_at = |address: Value<'c>, last: Op<'c>| {
        let cast = address.defining_op().filter(|&op| op == origins[&address]);
        successors(cast, |op| op.next().filter(|_| is_quiet(op))).take(NEAR).any(|op| op == last)
    };
    let precedes =
        |a, b: Value<'c>| b.defining_op() == Some(origins[&b]) && is_fresh_at(a, origins[&b]);
    let is_suspect = |address, user: Op<'c>| match is_comparison(user) {
        true => {
            let [a, b] = [0, 1].map(|side| user.operand(side));
            origins.contains_key(&a)
                && origins.contains_key(&b)
                && !precedes(a, b)
                && !precedes(b, a)
        }
        false => consumes(function, user, kinds.of(user)) && !is_fresh_at(address, user),
    };
    origins.keys().any(|&address| address.uses().any(|(user, _)| is_suspect(address, user)))
        || is_restored(kinds, function, &traces)
}

fn is_comparison(op: Op) -> bool {
    matches!(op.name().as_str(), "arith.cmpi" | "arith.subi" | "llvm.icmp" | "llvm.sub")
}

/// Whether `value` is a constant, or one offset from it.
pub fn is_literal(value: Value) -> bool {
    let offset = value.defining_op().filter(|op| op.is("llvm.getelementptr") || op.is("gc.derive"));
    let maker = offset.map_or(value, |offset| offset.operand(0)).defining_op();
    maker.is_some_and(|op| op.traits().constant || op.is("gc.null"))
}

/// Whether `value` is seen at a glance to be a reference that may move.
pub fn plainly_moves<'c>(subject: &Subject<'_, 'c>, value: Value<'c>) -> bool {
    const FARTHEST: usize = 8;
    let is_offset = |op: &Op<'c>| subject.kind(*op) == Kind::Offset;
    let chain = successors(Some(value), |v| Some(v.defining_op().filter(is_offset)?.operand(0)));
    chain.take(FARTHEST).any(|link| match link.defining_op() {
        Some(op) => {
            matches!(subject.kind(op), Kind::Load | Kind::Relocate | Kind::Reload | Kind::Result)
        }
        None => link.defining_block() == Some(subject.function.entry()),
    })
}

/// Each fault, behind the reference whose address it is. `is_fixed` says which ones never move.
pub fn check<'c>(
    subject: &Subject<'_, 'c>,
    is_fixed: impl Fn(Value<'c>) -> bool,
) -> Vec<(Value<'c>, Diagnostic<'c>)> {
    let (kinds, function) = (&subject.program.kinds, subject.function);
    let casts = casts(subject, is_fixed);
    let mut crossings = Vec::new();
    for reach in [Reach::Address, Reach::Trace].into_iter().filter(|_| !casts.is_empty()) {
        let origins = Spread { kinds, function, reach }.from(&casts);
        if reach == Reach::Address || is_restored(kinds, function, &origins) {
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
        // LLVM accepts this in its own spelling.
        (cast.operand(0), if is_gc_ref(cast.operand(0)) { error } else { error.only_warn() })
    });
    faults.collect()
}

/// The ops that expose the address of an object that moves.
pub fn casts<'c>(subject: &Subject<'_, 'c>, is_fixed: impl Fn(Value<'c>) -> bool) -> Vec<Op<'c>> {
    let steps = subject.steps().filter(|step| matches!(step.kind, Kind::Cast | Kind::Other));
    let exposes = |op: &Op<'c>| {
        exposes_address(&subject.function.strategy, *op) && !op.operands().all(&is_fixed)
    };
    steps.map(|step| step.op).filter(exposes).collect()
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
    let faults = subject.steps().filter_map(|Step { op, kind, horizon, .. }| {
        let mut sides = op.operands().filter_map(|operand| ages.at(operand, horizon)).peekable();
        sides.peek()?;
        let crossing = match reach {
            Reach::Address if is_comparison(op) => {
                faulty_comparison([sides.next()?, sides.next()?])
            }
            Reach::Address if !consumes(subject.function, op, kind) => None,
            Reach::Trace if !makes_reference(subject.function, op, kind) => None,
            _ => sides.find_map(|age| age.stale),
        }?;
        Some((origins[&crossing.value], op, crossing))
    });
    faults.collect()
}

/// Whether a reference is made of any of `origins`.
pub fn is_restored<'c>(kinds: &Kinds<'c>, function: &Function<'c>, origins: &Origins<'c>) -> bool {
    let mut uses = origins.keys().flat_map(|value| value.uses());
    uses.any(|(user, _)| makes_reference(function, user, kinds.of(user)))
}

fn makes_reference<'c>(function: &Function<'c>, op: Op<'c>, kind: Kind) -> bool {
    (kind == Kind::Cast || op.is("gc.from_address") || is_address_cast(op))
        && op.results().any(|result| function.strategy.is_movable(result.ty()))
        && !is_small_integer(op)
}

/// The ops with regions that may pass on what `casts` expose. Only branches can be followed exactly.
pub fn regions_with_addresses<'c>(
    kinds: &Kinds<'c>,
    function: &Function<'c>,
    casts: &[Op<'c>],
) -> HashSet<Op<'c>> {
    let reached = Spread { kinds, function, reach: Reach::Regions }.from(casts);
    let maker =
        |value: &Value<'c>| value.defining_op().or_else(|| Some(value.defining_block()?.parent()));
    reached.keys().filter_map(maker).filter(|op| op.has_regions()).collect()
}

/// See [`super::merged_addresses`]. An op that also takes a fresh address means to tell the two
/// apart, and is left out.
pub fn merged<'c>(subject: &Subject<'_, 'c>, references: &Ages<'c>) -> Vec<(Op<'c>, usize)> {
    let is_address = |value: Value<'c>| {
        value.defining_op().is_some_and(|op| {
            exposes_address(&subject.function.strategy, op)
                && op.is_pure()
                && !references.is_fixed(op.operand(0))
        })
    };
    let ages = Ages::new(subject, is_address, |_| Source::Own(Age::FRESH));
    let (mut used_fresh, mut stale) = (HashSet::new(), Vec::new());
    for Step { op, kind, horizon, .. } in subject.steps() {
        let age = |(position, value)| Some((position, ages.at(value, horizon)?.fresh));
        let addresses = Vec::from_iter(op.operands().enumerate().filter_map(age));
        let fresh = addresses.iter().filter(|address| address.1);
        used_fresh.extend(fresh.clone().map(|address| op.operand(address.0)));
        if fresh.count() == 0 && consumes(subject.function, op, kind) {
            stale.extend(addresses.iter().map(|address| (op, address.0)));
        }
    }
    stale.retain(|&(op, position)| used_fresh.contains(&op.operand(position)));
    stale
}

pub fn is_gc_ref(value: Value) -> bool {
    let cast = value.defining_op().filter(|op| op.is("gc.bitcast"));
    value.ty().is_gc_ref() || cast.is_some_and(|cast| cast.operand(0).ty().is_gc_ref())
}

/// Whether `op` reads or writes through an address, makes a reference of it, or lets it out of
/// sight.
fn consumes<'c>(function: &Function<'c>, op: Op<'c>, kind: Kind) -> bool {
    match kind {
        Kind::Call | Kind::Statepoint | Kind::Return => {
            op.block().parent() == function.op || kind != Kind::Return
        }
        Kind::Load | Kind::Store(_) | Kind::HeapStore => true,
        Kind::Cast | Kind::Offset => {
            op.results().any(|result| function.strategy.holds_reference(result.ty()))
        }
        _ => {
            let name = op.name().as_str();
            name.starts_with("llvm.intr.mem")
                || matches!(name, "gc.from_address" | "llvm.inline_asm")
        }
    }
}
