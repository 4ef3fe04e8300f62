//! Finds references that a function without a strategy keeps while another file collects.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::{HashMap, HashSet};

use crate::{
    diagnostic::Diagnostic,
    graph::Node,
    model::{
        Flow, Kind, Meaning, Program, body_of, functions_in, made_by, slot_type, strategy_name,
        target::features::has_part,
    },
};

/// Whether `value` has a reference inside it, or is a stack slot that has.
fn is_root(value: Value) -> bool {
    let held = made_by(value, Kind::StackSlot).and_then(slot_type).unwrap_or(value.ty());
    has_part(held, |part| part.as_vector().map_or(part, |(lane, _)| lane).is_gc_operand())
}

fn unmanaged<'c>(program: &Program<'c>) -> impl Iterator<Item = Op<'c>> {
    let managed: HashSet<Op> = program.functions.iter().map(|function| function.op).collect();
    functions_in(program.module).filter(move |&it| !managed.contains(&it) && body_of(it).is_some())
}

/// The functions that have references, and no collector that would know of them.
pub fn candidates<'c>(program: &Program<'c>) -> impl Iterator<Item = Op<'c>> {
    unmanaged(program).filter(|&function| {
        strategy_name(function).is_none()
            && function.descendants().any(|op| op.operands().any(is_root))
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

/// A use, and a call that lies between it and the definition. Each search goes back from a use, and
/// the first that meets a call ends them all.
fn first_stale_use<'c>(
    function: Op<'c>,
    may_collect: impl Fn(Op<'c>) -> bool,
) -> Option<[Op<'c>; 2]> {
    let flow = Flow::of_runs(body_of(function)?);
    // Ops are numbered in each run. A store defines its slot anew.
    let (mut definitions, mut uses) = (HashMap::new(), Vec::new());
    let mut last_calls = SecondaryMap::<Node, Option<(usize, Op)>>::new();
    for run in flow.graph.nodes() {
        for (time, op) in (1..).zip(flow.ops(run)) {
            // To write a slot, or to end its life, is not to read it.
            let read = match op.kind() {
                Kind::LifeStart | Kind::LifeEnd | Kind::Debug => 0,
                Kind::Store if made_by(op.operand(1), Kind::StackSlot).is_some() => 1,
                _ => op.operand_count(),
            };
            let roots = op.operands().take(read).filter(|&value| is_root(value));
            let before = last_calls[run];
            uses.extend(
                roots.map(|it| (it, op, run, before, definitions.get(&(it, run)).copied())),
            );
            let stored = (op.kind() == Kind::Store).then(|| op.operand(1));
            let stored = stored.filter(|&slot| made_by(slot, Kind::StackSlot).is_some());
            for value in op.results().chain(stored).filter(|&value| is_root(value)) {
                definitions.insert((value, run), time);
            }
            if may_collect(op) {
                last_calls[run] = Some((time, op));
            }
        }
    }
    let mut seen = HashSet::new();
    for (value, user, run, call, definition) in uses {
        let is_fixed = value.defining_op().is_some_and(|op| op.kind().is_literal());
        let mut open = Vec::from_iter((!is_fixed).then_some((run, call, definition)));
        while let Some((run, call, definition)) = open.pop() {
            if let Some((_, call)) = call.filter(|&(time, _)| Some(time) > definition) {
                return Some([user, call]);
            } else if definition.is_none() && !flow.defined(run).contains(&value) {
                let earlier = flow.graph.predecessors(run).filter(|&it| seen.insert((value, it)));
                let at_end = |it| (it, last_calls[it], definitions.get(&(value, it)).copied());
                open.extend(earlier.map(at_end));
            }
        }
    }
    None
}
