//! Keeps references right across `setjmp`, and refuses them across the suspension of a coroutine.
//!
//! A relocate is read from a place that the collector updates during that one call. A second return
//! comes out of a later call, so what it reads must have been a root of every call since.

use gc_mlir_dialects::{
    gc::{PendingCall, Relocate, Segment, Statepoint},
    ir::{Attribute, Builder, Callee, Op},
};
use hashbrown::HashMap;

use super::{
    refusals,
    stack::{self, Memory},
};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    ir::{BuildLlvm, Kind, cast_reference},
    program::{
        Function, Program,
        directives::PASSTHROUGH,
        resumptions::{RETURNS_TWICE, Resumption, is_marked},
        strategy::RootForm,
    },
};

/// What a probe calls.
const PROBE: &str = "gc.probe";

/// Sees to the resumptions of a function that has been rewritten with relocates.
pub fn finish<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    form: RootForm,
    diagnostics: &mut Vec<Diagnostic<'c>>,
) -> Outcome<'c> {
    let mut memories = Vec::new();
    for statepoint in Vec::from_iter(function.op.children().filter_map(Statepoint::of)) {
        let op = statepoint.op();
        if op.inherent("callee").and_then(Attribute::as_str) == Some(PROBE) {
            diagnostics.extend(remove(statepoint, function));
        } else if Resumption::of(program, op, Kind::Statepoint).is_some() {
            memories.extend(into_memory(function, statepoint)?);
        }
    }
    stack::root(function, form, &memories, diagnostics);
    Ok(())
}

/// Takes the references that a rewritten call of `setjmp` relocates through stack memory instead.
/// Returns that memory, which is yet to become roots.
fn into_memory<'c>(function: &Function<'c>, call: Statepoint<'c>) -> Outcome<'c, Vec<Memory<'c>>> {
    let (op, context) = (call.op(), call.op().context());
    mark(call);
    if let Some(odd) = call.operands(Segment::Live).find(|value| !value.ty().is_gc_operand()) {
        return Err(refusals::across_second_return(op, odd));
    }
    let (element, volatile) = (context.pointer_type(1), [("volatile_", context.unit())]);
    let (entry, before) = (Builder::at_start(function.entry(), op.location()), Builder::before(op));
    let (mut memories, mut slots) = (Vec::new(), HashMap::new());
    for way in call.continuations() {
        let (behind, mut bases) = (way.builder(), HashMap::new());
        let mut relocates = Vec::from_iter(way.projections().filter_map(Relocate::of));
        relocates.sort_by_key(|relocate| (relocate.base_index(), relocate.derived_index()));
        let values = relocates.iter().map(|relocate| {
            let [base, derived] =
                [relocate.base_index(), relocate.derived_index()].map(|at| call.live(at));
            let address = *slots.entry(base).or_insert_with(|| {
                let address = entry.stack_slot(element);
                before.store(cast_reference(before, base, element), address, &volatile);
                memories.push(Memory { address, element });
                address
            });
            let moved = *bases.entry(base).or_insert_with(|| {
                let loaded = behind.value_with("llvm.load", &[address], &volatile, element);
                cast_reference(behind, loaded, base.ty())
            });
            if base == derived {
                return moved;
            }
            let distance = before.value("gc.distance", &[base, derived], context.integer_type(64));
            behind.value("gc.derive", &[moved, distance], derived.ty())
        });
        for (relocate, value) in relocates.iter().zip(Vec::from_iter(values)) {
            relocate.op().replace_with([value]);
        }
    }
    if !memories.is_empty() {
        call.set_live(&[]);
    }
    Ok(memories)
}

/// The back end does not see the callee of a statepoint, and would reuse the frame's slots.
fn mark(call: Statepoint) {
    let (op, context) = (call.op(), call.op().context());
    if is_marked(op, Kind::Statepoint) {
        return;
    }
    let kept = call.call_attributes();
    let passed =
        kept.and_then(|kept| kept.get(PASSTHROUGH)).into_iter().flat_map(Attribute::elements);
    let passed = context.array(&Vec::from_iter(passed.chain([context.string(RETURNS_TWICE)])));
    let others =
        kept.into_iter().flat_map(Attribute::entries).filter(|it| it.0.as_str() != PASSTHROUGH);
    op.set_attribute(
        "call_attrs",
        context.dictionary(others.chain([(context.name(PASSTHROUGH), passed)])),
    );
}

/// Puts a statepoint behind an intrinsic while the rewrite runs, to learn what is live there.
pub fn probe<'c>(intrinsic: Op<'c>, function: &Function<'c>) -> Statepoint<'c> {
    let builder = match intrinsic.successors().next() {
        Some(normal) => Builder::at_start(normal, intrinsic.location()),
        None => Builder::after(intrinsic),
    };
    builder.pending_statepoint(&PendingCall {
        callee: Callee::Direct(function.op.context().symbol(PROBE)),
        arguments: &[],
        results: &[],
        deopt: None,
        transition: None,
        attributes: None,
    })
}

/// Takes a probe out, and refuses whatever has crossed it.
fn remove<'c>(probe: Statepoint<'c>, function: &Function<'c>) -> Option<Diagnostic<'c>> {
    let is_listed = |op: &Op| {
        op.is("gc.root_slot")
            && probe.slots().any(|slot| {
                op.inherent("slot").and_then(Attribute::as_integer) == Some(slot.into())
            })
    };
    let in_memory = || Some(function.op.children().find(is_listed)?.operand(0));
    let crossing = probe.operands(Segment::Live).next().or_else(in_memory);
    let refusal = crossing.map(|value| refusals::across_suspension(function, probe.op(), value));
    for relocate in Vec::from_iter(probe.projections().filter_map(Relocate::of)) {
        relocate.op().replace_with([probe.live(relocate.derived_index())]);
    }
    probe.op().erase();
    refusal
}
