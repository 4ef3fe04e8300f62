//! Finds references that a function without a strategy keeps while another file collects.

use gc_mlir_dialects::ir::Op;
use hashbrown::{HashMap, HashSet};

use crate::{
    diagnostic::Diagnostic,
    model::{
        Kind, Meaning, Program, body_of, first_stale_use, functions_in, is_or_holds_reference,
        strategy_name,
    },
};

fn unmanaged<'c>(program: &Program<'c>) -> impl Iterator<Item = Op<'c>> {
    let managed: HashSet<Op> = program.functions.iter().map(|function| function.op).collect();
    functions_in(program.module).filter(move |&it| !managed.contains(&it) && body_of(it).is_some())
}

/// The functions that have references, and no collector that would know of them.
pub fn candidates<'c>(program: &Program<'c>) -> impl Iterator<Item = Op<'c>> {
    unmanaged(program).filter(|&function| {
        strategy_name(function).is_none()
            && function.descendants().any(|op| op.operands().any(is_or_holds_reference))
    })
}

/// An error for each of them that uses a reference behind a call that leads to one that `collects`.
pub fn across_collections<'c>(
    program: &Program<'c>,
    collects: impl Fn(Op<'c>) -> bool,
) -> Vec<Diagnostic<'c>> {
    // An indirect call has no callee, and may lead anywhere.
    let mut callers = HashMap::<Option<Op>, Vec<Op>>::new();
    let calls = |op: &Op<'c>| program.calls.needs_marking(*op) || op.kind() == Kind::Statepoint;
    for caller in unmanaged(program) {
        for call in caller.descendants().filter(calls) {
            callers.entry(program.callee(call)).or_default().push(caller);
        }
    }
    let mut open = Vec::from_iter(callers.keys().copied().filter(|it| it.is_none_or(&collects)));
    let mut collecting: HashSet<Option<Op>> = open.iter().copied().collect();
    while let Some(callee) = open.pop() {
        let above = callers.get(&callee).into_iter().flatten().map(|&caller| Some(caller));
        open.extend(above.filter(|&caller| collecting.insert(caller)));
    }
    let may_collect = |op: Op<'c>| calls(&op) && collecting.contains(&program.callee(op));
    let found = candidates(program).filter_map(|function| first_stale_use(function, may_collect));
    let errors = found.map(|[user, call]| {
        let message =
            "this reference is kept across a collection, in a function without a strategy";
        let help = "name a strategy on the function or its module, or build with --strategy=NAME";
        Diagnostic::error(user.location(), message, help)
            .with_note(call.location(), "objects may move here, in another file")
    });
    errors.collect()
}
