//! Finds the place of a function's entry poll.
//!
//! The poll waits for the first op that may take long, since fewer references are live by then. It
//! must still precede every call, or recursion could go on without one.

use std::iter::successors;

use gc_mlir_dialects::ir::{Attribute, Block, Op};

use crate::{
    edit::hoist_stack_slots,
    graph::Node,
    model::{
        CallExemption, Collects, Flow, Function, Kind, Meaning, Program, attr, direct_callee,
        is_intrinsic,
    },
};

/// The op in front of which the poll belongs. It may be a poll already.
pub fn anchor<'c>(program: &Program<'c>, function: &Function<'c>, flow: &Flow<'c>) -> Op<'c> {
    let as_llvm = function.strategy.call_exemption == CallExemption::Dominating;
    let calls_intrinsic =
        |call| direct_callee(call).and_then(Attribute::as_str).is_some_and(is_intrinsic);
    let may_take_long = |op: Op<'c>| match op.kind() {
        _ if program.collects(function, op) > Collects::Perhaps => true,
        Kind::Call if program.calls.is_guaranteed_tail(op) => true,
        Kind::Call if calls_intrinsic(op) => op.action().kind == Kind::Patchpoint,
        Kind::Call => as_llvm || program.callee(op).is_some_and(|it| it.has(attr::INFERRED_LEAF)),
        // A poll behind it would make the address stale.
        _ if function.strategy.exposes_address(op) => true,
        kind => op.has_regions() || (as_llvm && kind == Kind::Assembly),
    };
    let mut ops =
        successors(Some(Node::ROOT), |&node| flow.sequel(node)).flat_map(|node| flow.ops(node));
    let mut last = None;
    let anchor = ops.find(|&op| may_take_long(*last.insert(op))).or(last);
    let anchor = anchor.expect("a block of a function has a terminator");
    keep_escape_ahead(function.entry(), anchor);
    anchor
}

/// `llvm.localescape` must stay in the entry block, which a poll splits once it is inlined. It
/// takes nothing but stack slots, so it can move up with them.
fn keep_escape_ahead<'c>(entry: Block<'c>, anchor: Op<'c>) {
    let mut behind =
        successors(Some(anchor), |op| op.next()).take_while(|_| anchor.block() == entry);
    if let Some(escape) = behind.find(|op| op.action().kind == Kind::LocalEscape) {
        hoist_stack_slots(entry, entry);
        escape.move_before(anchor);
    }
}
