//! Makes native calls of those that are known to block. As ordinary calls they would hold up a
//! collection, perhaps one that the thread that they wait for has asked for.

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Attribute, Op},
};
use hashbrown::HashSet;

use crate::{
    diagnostic::Outcome,
    model::{
        Function, Kind, Meaning, Program, Role, attr, direct_callee, functions_in,
        is_declared_leaf, is_known_to_block, runtime,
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
    let blocks = |op: &Op<'c>| direct_callee(*op).is_some_and(|callee| known.contains(&callee));
    for op in function.op.descendants().filter(blocks) {
        if let Some(statepoint) = Statepoint::of(op).filter(|&it| can_be_native(function, it)) {
            statepoint.set_call_attribute(attr::NATIVE, op.context().unit());
        } else if op.kind() == Kind::Call
            && !function.is_placed()
            && !is_declared_leaf(op)
            && !program.calls.is_guaranteed_tail(op)
        {
            op.mark(attr::NATIVE);
        }
    }
}

/// No argument can be pinned for a statepoint whose roots are settled.
fn can_be_native<'c>(function: &Function<'c>, statepoint: Statepoint<'c>) -> bool {
    let mut arguments = statepoint.operands(Segment::Arguments);
    statepoint.patch_bytes().unwrap_or(0) == 0
        && (statepoint.is_pending()
            || !arguments.any(|it| function.strategy.holds_reference(it.ty())))
}
