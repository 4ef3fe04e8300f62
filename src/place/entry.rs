//! Finds the place of a function's entry poll.
//!
//! The poll waits for the first op that may take long, since fewer references are live by then. It
//! must still precede every call, or recursion could go on without one.

use gc_mlir_dialects::ir::{Callee, Op};

use super::flow::Flow;
use crate::{
    analysis::Node,
    expand::hoist_stack_slots,
    ir::Kind,
    program::{CallClass, Function, Program, direct_callee, leaves, strategy::CallExemption},
    verify::exposes_address,
};

/// The op in front of which the poll belongs. It may be a poll already.
pub fn anchor<'c>(program: &Program<'c>, function: &Function<'c>, flow: &Flow<'c>) -> Op<'c> {
    let as_llvm = function.strategy.call_exemption == CallExemption::Dominating;
    let is_inferred_leaf = |call| {
        direct_callee(call)
            .and_then(|symbol| program.symbol(symbol))
            .is_some_and(leaves::is_inferred_leaf)
    };
    let may_take_long = |op: Op<'c>| match program.kinds.of(op) {
        Kind::Statepoint | Kind::Poll | Kind::Alloc => true,
        Kind::Call if program.calls.is_guaranteed_tail(op) => true,
        Kind::Call if program.calls.classify(op) != CallClass::Leaf => true,
        Kind::Call => match intrinsic_called_by(op) {
            Some(name) => name.starts_with("llvm.experimental.patchpoint"),
            None => as_llvm || is_inferred_leaf(op),
        },
        // A poll behind it would make the address stale.
        _ if exposes_address(&function.strategy, op) => true,
        _ => op.has_regions() || (as_llvm && op.is("llvm.inline_asm")),
    };
    let line = std::iter::successors(Some(Node::ROOT), |&node| flow.sequel(node));
    let mut ops = line.flat_map(|node| flow.blocks[node].ops());
    let mut last = None;
    let anchor = ops.find(|&op| may_take_long(*last.insert(op))).or(last);
    anchor.expect("a block of a function has a terminator")
}

/// `llvm.localescape` must stay in the entry block, which a poll splits once it is inlined. It
/// takes nothing but stack slots, so it can move up with them.
pub fn keep_escape_ahead<'c>(function: &Function<'c>, anchor: Op<'c>) {
    let entry = function.entry();
    let mut behind = std::iter::successors(Some(anchor), |op| op.next());
    if anchor.block() == entry
        && let Some(escape) = behind.find(|&op| is_escape(op))
    {
        hoist_stack_slots(entry, entry);
        escape.move_before(anchor);
    }
}

pub fn is_escape(op: Op) -> bool {
    intrinsic_called_by(op) == Some("llvm.localescape")
}

fn intrinsic_called_by(op: Op<'_>) -> Option<&str> {
    let name = match op.as_call().map(|call| call.callee) {
        Some(Callee::Direct(symbol)) => symbol,
        _ => op.inherent("intrin")?,
    };
    name.as_str().filter(|name| name.starts_with("llvm."))
}
