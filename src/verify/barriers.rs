//! Checks that each write of a reference into the heap has its barriers.

use gc_mlir_dialects::{
    gc::Continuation,
    ir::{Op, Value},
};
use hashbrown::HashMap;

use super::{
    ages::Ages,
    bases::{Checker, Lane},
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    model::{
        Cast, Hook, Kind, Meaning, Operator, attr, constant_integer, direct_callee, heap_writes,
        made_by, runtime,
    },
};

/// How many of the barriers in front of a write may be its own.
const MOST_CANDIDATES: usize = 8;

/// Unless it is `strict`, this looks only at the writes that are marked as having their barriers.
pub fn check<'c>(subject: &Subject<'_, 'c>, ages: &Ages<'c>, strict: bool) -> Vec<Diagnostic<'c>> {
    let function = subject.function;
    let is_marked = |op: Op| function.op.has(attr::REMEMBERED) || op.has(attr::REMEMBERED);
    let writes = function
        .write_barriers()
        .next()
        .map(|_| heap_writes(subject.program, function, function.op));
    let targets: HashMap<Op, Value> = match writes {
        Some(Ok(writes)) => writes
            .into_iter()
            .filter(|it| it.is_certain)
            .map(|write| (write.op, write.target))
            .collect(),
        Some(Err(refusal)) if strict || is_marked(function.op) => return vec![refusal],
        _ => return Vec::new(),
    };
    let due = subject.steps().filter(|step| strict || is_marked(step.op));
    let due = Vec::from_iter(due.filter_map(|step| Some((step, *targets.get(&step.op)?))));
    let mut bare = Vec::new();
    for hook in function.write_barriers().filter(|_| !due.is_empty()) {
        if hook == Hook::Remember {
            bare.extend(unremembered(subject, ages, &due));
            continue;
        }
        // Once it is inlined, the store that a barrier makes looks like any other.
        let symbols = Hook::ALL.into_iter().filter_map(|hook| function.strategy.hook_symbol(hook));
        let mut code =
            symbols.filter_map(|it| subject.program.symbol(it)).flat_map(Op::descendants);
        let hooks_write = code.any(|op| op.action().destination.is_some());
        let stores = due.iter().map(|write| write.0).filter(|it| it.op.row().stored.is_some());
        let stores = stores.filter(|it| it.kind != Kind::HeapStore);
        bare.extend(stores.map(|step| step.op).filter(|&op| !(hooks_write && is_marked(op))));
    }
    let message = "this writes a reference to the heap without its barrier";
    let help =
        "remove gc.remembered, if it is there, and run --gc-rewrite after the pass that did this";
    bare.into_iter().map(|op| Diagnostic::error(op.location(), message, help)).collect()
}

/// The object whose allocation has made room for this one too, at a constant distance.
fn first_neighbour(object: Value<'_>) -> Option<Value<'_>> {
    let with_constant = |value, operator| {
        let op = made_by(value, Kind::Binary(operator))?;
        constant_integer(op.operand(1)).map(|_| op.operand(0))
    };
    let masked = made_by(object, Kind::FromAddress)?.operand(0);
    let start = with_constant(with_constant(masked, Operator::And)?, Operator::Add)?;
    Some(made_by(start, Kind::Address)?.operand(0))
}

/// The writes whose object has been neither remembered nor allocated since the last statepoint.
fn unremembered<'c>(
    subject: &Subject<'_, 'c>,
    ages: &Ages<'c>,
    writes: &[(Step<'c>, Value<'c>)],
) -> Vec<Op<'c>> {
    let (checker, dominates) = (Checker::new(subject, ages), subject.dominators.dominance());
    let copies = |hook| subject.copies_of(hook).unwrap_or_default().into_iter();
    // Each barrier with the run that it starts in, in the order of time.
    let barrier =
        |(call, runs): (Step<'c>, Vec<_>)| runs.last().copied().zip(call.op.operands().next());
    let mut barriers = Vec::from_iter(copies(Hook::Remember).filter_map(barrier));
    barriers.sort_by_key(|&(run, _)| subject.times(run).end);
    let claims = |&(write, target): &(Step<'c>, Value<'c>)| {
        let ends_by = |time| barriers.partition_point(|it| subject.times(it.0).end <= time);
        let fresh = barriers[ends_by(write.horizon.time)..ends_by(write.time)].iter().rev();
        let own =
            Vec::from_iter(fresh.take(MOST_CANDIDATES).filter(|it| dominates(it.0, write.run)));
        own.into_iter().map(move |it| (Lane::first(it.1), Lane::first(target)))
    };
    let holds = checker.judge(writes.iter().flat_map(claims));

    // An inlined allocation gives a merge of its fast path and of the result of its slow one.
    let slow_path = Some(subject.function.op.context().symbol(runtime::ALLOCATE.slow_path));
    let is_allocated = |value: Value<'c>| {
        let call = made_by(value, Kind::Result).map(|op| Continuation::of(op).statepoint().op());
        call.or(value.defining_op())
            .is_some_and(|op| op.kind() == Kind::Alloc || direct_callee(op) == slow_path)
    };
    let is_young = |&(write, target): &(Step<'c>, Value<'c>)| {
        let object = checker.tracer.root(Lane::first(target));
        let object =
            first_neighbour(object.value).map_or(object, |it| checker.tracer.root(Lane::first(it)));
        let mut sources = checker.tracer.making(object).sources();
        sources.retain(|lane| made_by(lane.value, Kind::Cast(Cast::AddressSpace)).is_none());
        let is_merge = object.value.defining_block().is_some() && sources.len() == 1;
        subject.function.strategy.is_bundled(Hook::Allocate)
            && ages.time_of(object.value) >= Some(write.horizon.time)
            && is_allocated(if is_merge { sources[0].value } else { object.value })
    };
    let bare = writes.iter().filter(|write| !claims(write).any(&holds) && !is_young(write));
    bare.map(|write| write.0.op).collect()
}
