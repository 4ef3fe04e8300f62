//! Makes native calls of those that are known to block. As ordinary calls they would hold up a
//! collection, perhaps one that the thread that they wait for has asked for.

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Attribute, Block, Op, Value},
};
use hashbrown::{HashMap, HashSet};

use crate::{
    diagnostic::Outcome,
    model::{
        Collects, Function, HeapAddress, Kind, Meaning, Program, Role, attr, direct_callee,
        functions_in, is_declared_leaf, is_known_to_block, runtime,
    },
};

/// Marks the calls. Placement must follow, since some of them were leaves. In a function that has
/// been through it, only those are marked that are statepoints already.
pub fn mark_blocking_calls(root: Op<'_>) -> Outcome<'_> {
    for program in Program::all(root)? {
        let known = functions_in(program.module).filter(|&it| is_known_to_block(it));
        let known = known.filter(|&function| !is_declared_leaf(function));
        let known: HashSet<Attribute> = known.filter_map(Op::symbol).collect();
        if !known.is_empty() {
            program.map_functions(|function| mark(&program, function, &known));
        }
    }
    Ok(())
}

fn mark<'c>(program: &Program<'c>, function: &Function<'c>, known: &HashSet<Attribute<'c>>) {
    let detach = Some(function.op.context().symbol(runtime::DETACH));
    // A function that detaches sees to the state of its thread itself.
    if function.role != Role::Ordinary
        || !program.polls_bundled_runtime(&function.strategy)
        || function.op.descendants().any(|op| direct_callee(op) == detach)
    {
        return;
    }
    let is_known = |op: &Op<'c>| direct_callee(*op).is_some_and(|callee| known.contains(&callee));
    let statepoints = function.op.descendants().filter(is_known).filter_map(Statepoint::of);
    for statepoint in statepoints.filter(|&statepoint| can_be_native(function, statepoint)) {
        statepoint.set_call_attribute(attr::NATIVE, statepoint.op().context().unit());
    }
    let blocks = |op: &Op<'c>| {
        op.kind() == Kind::Call
            && is_known(op)
            && !function.is_placed()
            && !is_declared_leaf(*op)
            && !program.calls.is_guaranteed_tail(*op)
    };
    let mut calls = Vec::from_iter(function.op.descendants().filter(blocks));
    if !calls.is_empty() && may_keep_address(function, blocks) {
        calls.retain(|&call| program.calls.classify(call) != Collects::Never);
    }
    calls.into_iter().for_each(|call| call.mark(attr::NATIVE));
}

/// Nothing can be pinned for a statepoint whose roots are settled.
fn can_be_native<'c>(function: &Function<'c>, statepoint: Statepoint<'c>) -> bool {
    let strategy = &function.strategy;
    let needs_pin = |argument: Value<'c>| {
        strategy.holds_reference(argument.ty()) || HeapAddress::of(strategy, argument).is_some()
    };
    statepoint.patch_bytes().unwrap_or(0) == 0
        && (statepoint.is_pending() || !statepoint.operands(Segment::Arguments).any(needs_pin))
}

/// Whether the address of an object may be used behind a call that `blocks`, or in one without a
/// pin. That is right only as long as the call is a leaf.
fn may_keep_address<'c>(function: &Function<'c>, blocks: impl Fn(&Op<'c>) -> bool) -> bool {
    // Each address, with its block and the number of such calls in front of it.
    let (mut addresses, mut calls) = (HashMap::<Value, (Block, usize)>::new(), 0);
    for op in function.op.descendants() {
        let here = (op.block(), calls);
        let mut origins = op.operands().filter_map(|value| addresses.get(&value)).peekable();
        let takes_address = origins.peek().is_some();
        let lets_it_go = match op.kind() {
            Kind::Store => addresses.contains_key(&op.operand(0)),
            Kind::Call if blocks(&op) => op.operands().any(|argument| {
                addresses.contains_key(&argument)
                    && HeapAddress::of(&function.strategy, argument).is_none()
            }),
            _ => takes_address && op.next().is_none(),
        };
        if lets_it_go || origins.any(|&origin| origin != here) {
            return true;
        }
        if function.strategy.exposes_address(op) || (takes_address && op.is_pure()) {
            addresses.extend(op.results().map(|result| (result, here)));
        }
        calls += usize::from(blocks(&op));
    }
    false
}
