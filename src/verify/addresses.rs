//! Finds the address of an object that crosses a statepoint as an integer or a raw pointer.
//!
//! A number that is only computed from addresses, such as a distance, a tag or a hash, is none.

use std::iter::successors;

use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::{HashMap, HashSet};

use super::{
    ages::{Age, Ages, Source, faulty_comparison},
    stale::with_places,
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    ir::{Kind, Kinds, constant_integer, is_address_cast},
    program::{Function, strategy::Strategy},
};

/// A mask below this keeps no more of an address than its tag or its offset in a page.
const PAGE: i64 = 4096;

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
    let origins = origins(kinds, function, &casts);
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
    let exposes = |op: &Op<'c>| {
        exposes_address(&subject.function.strategy, *op) && !op.operands().all(&is_fixed)
    };
    let casts: Vec<Op> = subject.steps().map(|step| step.op).filter(exposes).collect();
    if casts.is_empty() {
        return Vec::new();
    }
    let origins = origins(&subject.program.kinds, subject.function, &casts);
    let source = |step: Step<'c>| match origins.get(&step.op.result()) == Some(&step.op) {
        true => Source::Own(Age::FRESH),
        false => Source::Passed,
    };
    let ages = Ages::new(subject, |value| origins.contains_key(&value), source);

    let mut reported = HashSet::new();
    let faults = subject.steps().filter_map(|Step { op, kind, horizon, .. }| {
        let mut sides = op.operands().filter_map(|operand| ages.at(operand, horizon)).peekable();
        sides.peek()?;
        let crossing = match is_comparison(op) {
            true => faulty_comparison([sides.next()?, sides.next()?]),
            false => {
                sides.find_map(|age| age.stale).filter(|_| consumes(subject.function, op, kind))
            }
        }?;
        let cast = origins[&crossing.value];
        reported.insert(cast).then(|| {
            let message = "this uses an address that has crossed a safepoint outside a reference";
            let help = "keep the reference, and take its address again after the safepoint";
            let error =
                with_places(subject, Diagnostic::error(op.location(), message, help), crossing);
            // LLVM accepts this in its own spelling.
            (cast.operand(0), if is_gc_ref(cast.operand(0)) { error } else { error.only_warn() })
        })
    });
    faults.collect()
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

fn is_gc_ref(value: Value) -> bool {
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

/// Maps each value that is an address to the one of `casts` that it comes from.
fn origins<'c>(
    kinds: &Kinds<'c>,
    function: &Function<'c>,
    casts: &[Op<'c>],
) -> HashMap<Value<'c>, Op<'c>> {
    // Whether a difference is an address depends on whether its right side is one.
    spread(kinds, function, casts, &spread(kinds, function, casts, &HashMap::new()))
}

/// Subtracting one of `known` gives no address; with none known, no subtraction does.
fn spread<'c>(
    kinds: &Kinds<'c>,
    function: &Function<'c>,
    casts: &[Op<'c>],
    known: &HashMap<Value<'c>, Op<'c>>,
) -> HashMap<Value<'c>, Op<'c>> {
    let mut open: Vec<_> =
        casts.iter().rev().flat_map(|&op| op.results().map(move |r| (r, op))).collect();
    let mut origins = HashMap::new();
    while let Some((value, cast)) = open.pop() {
        let is_narrow = value.ty().integer_width().is_some_and(|width| width < 64);
        if is_narrow
            || function.strategy.holds_reference(value.ty())
            || origins.try_insert(value, cast).is_err()
        {
            continue;
        }
        for (user, position) in value.uses() {
            let other = || user.operand(1 - position);
            let carries = match user.name().as_str() {
                "arith.subi" | "llvm.sub" => {
                    position == 0 && !known.is_empty() && !known.contains_key(&other())
                }
                "arith.andi" | "llvm.and" => {
                    !constant_integer(other()).is_some_and(|mask| (0..PAGE).contains(&mask))
                }
                "arith.xori" | "llvm.xor" => {
                    constant_integer(other()).is_some_and(|mask| mask != -1)
                }
                "arith.shli" | "arith.shrsi" | "arith.shrui" | "llvm.ashr" | "llvm.lshr"
                | "llvm.shl" => position == 0,
                "arith.addi" | "arith.index_cast" | "arith.index_castui" | "arith.ori"
                | "llvm.add" | "llvm.or" | "llvm.ptrtoint" => true,
                _ => matches!(kinds.of(user), Kind::Cast | Kind::Offset | Kind::Select),
            };
            let next = if carries { user.results().next() } else { argument_for(user, position) };
            open.extend(next.map(|next| (next, cast)));
        }
    }
    origins
}

/// The block argument that an operand of a branch becomes.
fn argument_for(branch: Op<'_>, position: usize) -> Option<Value<'_>> {
    branch.successors().enumerate().find_map(|(arm, block)| {
        let operands =
            branch.forwarded_operands(arm).filter(|operands| operands.contains(&position))?;
        block.arguments().nth(block.arguments().len() - (operands.end - position))
    })
}
