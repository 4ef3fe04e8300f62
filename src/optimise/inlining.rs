//! Inlines small managed functions, callees first.
//!
//! It takes only code whose meaning is plainly the same in the caller. Upstream's inliner has no
//! size limit by default, drops deopt state, and moves managed code into unmanaged callers.

use gc_mlir_dialects::ir::{Attribute, Block, Builder, Op};
use hashbrown::HashMap;

use crate::{
    edit::inline,
    graph::callees_first,
    model::{
        Dialect, Function, Kind, Linkage, Meaning, Program, Role, attr, claims, direct_callee,
        is_simple_call,
    },
};

/// In ops, without constants.
const LARGEST_CALLEE: usize = 32;
/// No function grows by more ops than this.
const MOST_GROWTH: usize = 2_000;

const MOST_UNROLLED_CALLS: usize = 2;

pub fn inline_small_functions(program: &Program) {
    let takes_part = |it: &&Function| {
        it.role == Role::Ordinary && it.strategy.bounds_work() && is_unremarkable(it.op)
    };
    let functions = Vec::from_iter(program.functions.iter().filter(takes_part));
    let symbols = functions.iter().enumerate().filter_map(|(at, f)| Some((f.op.symbol()?, at)));
    let indices: HashMap<Attribute, usize> = symbols.collect();
    let calls = program.module.context().map_in_parallel(&functions, |function| {
        let calls = function.op.descendants().filter(|&op| is_plain_call(program, op));
        Vec::from_iter(calls.filter_map(|call| Some((call, *indices.get(&direct_callee(call)?)?))))
    });

    let edges =
        calls.iter().enumerate().flat_map(|(caller, all)| all.iter().map(move |it| (caller, it.1)));
    // A function gets a size once it is final, so no copying goes on without end.
    let mut sizes: Vec<Option<usize>> = vec![None; functions.len()];
    for index in callees_first(functions.len(), edges) {
        let (caller, mut growth) = (functions[index], 0);
        for &(call, callee) in calls[index].iter().rev() {
            if let Some(size) = sizes[callee].filter(|size| growth + size <= MOST_GROWTH)
                && fits(functions[callee], caller, call)
            {
                copy_into(caller, functions[callee].op, call);
                growth += size;
            }
        }
        let own_calls = calls[index].iter().rev().filter(|call| call.1 == index);
        unroll(program, caller, &Vec::from_iter(own_calls.map(|call| call.0)));
        sizes[index] = size_if_inlinable(program, caller);
    }
}

/// Copies a small recursive function into itself, once. That halves its calls, each of which costs
/// a poll and spills, and a frame that LLVM cannot keep out of the base case.
fn unroll<'c>(program: &Program<'c>, function: &Function<'c>, calls: &[Op<'c>]) {
    if (1..=MOST_UNROLLED_CALLS).contains(&calls.len())
        && size_if_inlinable(program, function).is_some()
        && calls.iter().all(|&call| fits(function, function, call))
    {
        let original = Builder::before(function.op).clone_op(function.op);
        calls.iter().for_each(|&call| copy_into(function, original, call));
        original.erase();
    }
}

/// Whether nothing is said about a function that its code would lose, or gain, by moving.
fn is_unremarkable(function: Op) -> bool {
    let known = [attr::STRATEGY, attr::PASSTHROUGH, attr::CCONV];
    // The first is how the import keeps debug information.
    !function.location().to_string().starts_with("loc(fused")
        && Linkage::of(function) != Linkage::Replaceable
        && function.discardable_attributes().all(|(name, _)| known.contains(&name.as_str()))
        && !function.has(attr::OPTIMIZE_NONE)
}

fn is_plain_call<'c>(program: &Program<'c>, op: Op<'c>) -> bool {
    is_simple_call(op)
        && !op.has(attr::NO_INLINE)
        && !program.calls.has_tail_mark(op)
        && op.discardable_attributes().next().is_none()
}

fn size_if_inlinable<'c>(program: &Program<'c>, function: &Function<'c>) -> Option<usize> {
    let is_copied = |attributes: Attribute| attributes.get(attr::BYVAL).is_some();
    let stays = function.op.has(attr::NO_INLINE) || function.op.has(attr::PERSONALITY);
    if stays
        || function.op.signature()?.1.len() > 1
        || function.op.list(attr::ARG_ATTRS).any(is_copied)
    {
        return None;
    }
    let mut size = 0;
    for op in function.op.descendants().filter(|op| !op.traits().constant) {
        size += 1;
        if size > LARGEST_CALLEE || !can_move(program, op) {
            return None;
        }
    }
    Some(size)
}

/// Whether `op` means the same in any function.
fn can_move<'c>(program: &Program<'c>, op: Op<'c>) -> bool {
    let is_indirect = || op.dialect() == Dialect::Core && direct_callee(op).is_none();
    matches!(op.dialect(), Dialect::Gc | Dialect::Llvm | Dialect::Core | Dialect::Scf)
        && !(op.row().is_local
            || op.names_intrinsic()
            || op.has(attr::HAS_DEOPT)
            || claims::has_scopes(op))
        && program.resumption(op).is_none()
        && (op.kind() != Kind::Call || is_plain_call(program, op) || is_indirect())
        && !program.calls.has_tail_mark(op)
}

fn fits(callee: &Function, caller: &Function, call: Op) -> bool {
    // A structured op has room for one block only.
    let has_room = call.block().parent() == caller.op || callee.body.blocks().nth(1).is_none();
    let returns =
        || callee.body.blocks().filter_map(Block::terminator).any(|op| op.kind() == Kind::Return);
    callee.strategy.name == caller.strategy.name
        && has_room
        && claims::carry_over(callee.op, caller.op)
        && returns()
}

fn copy_into<'c>(caller: &Function<'c>, callee: Op<'c>, call: Op<'c>) {
    let keep_locations = |copies: Vec<Op<'c>>| {
        let pairs = copies.into_iter().zip(callee.descendants());
        pairs.for_each(|(copy, original)| copy.set_location(original.location()));
    };
    let arguments = Vec::from_iter(call.operands());
    call.replace_with(inline(callee, call, &arguments, caller.entry(), keep_locations));
}
