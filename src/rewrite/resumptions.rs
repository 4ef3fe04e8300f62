//! Keeps references right across `setjmp`, and refuses them across the suspension of a coroutine.
//!
//! A relocate is read from a place that the collector updates during that one call. A second return
//! comes out of a later call, so what it reads must have been a root of every call since.

use gc_mlir_dialects::{
    gc::{PendingCall, Relocate, Segment, Statepoint},
    ir::{Attribute, Builder, Callee, Op},
};
use hashbrown::HashMap;

use super::{Rewriter, refusals, stack::Memory};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Access, Build, Function, Kind, Meaning, attr, direct_callee, directives,
        says_it_returns_twice, slot_number,
    },
};

/// What a probe calls.
const PROBE: &str = "gc.probe";

impl<'c> Rewriter<'_, 'c> {
    /// Sees to the resumptions of a function that has been repaired with relocates.
    pub fn settle_resumptions(&mut self) -> Outcome<'c> {
        let (function, mut memories) = (self.function, Vec::new());
        for statepoint in Vec::from_iter(function.op.children().filter_map(Statepoint::of)) {
            if direct_callee(statepoint.op()).and_then(Attribute::as_str) == Some(PROBE) {
                self.findings.diagnostics.extend(remove(statepoint, function));
            } else if self.program.resumption(statepoint.op()).is_some() {
                memories.extend(into_memory(function, statepoint)?);
            }
        }
        self.root_stack_memory(&memories);
        Ok(())
    }
}

/// Takes the references that a rewritten call of `setjmp` relocates through stack memory instead.
/// Returns that memory, which is yet to become roots.
fn into_memory<'c>(function: &Function<'c>, call: Statepoint<'c>) -> Outcome<'c, Vec<Memory<'c>>> {
    let (op, context) = (call.op(), call.op().context());
    // The back end does not see the callee of a statepoint, and would reuse the frame's slots.
    if !says_it_returns_twice(op) {
        let list = call.call_attribute(attr::CALL_PASSTHROUGH);
        let list = directives::with(list, context.string(directives::RETURNS_TWICE));
        call.set_call_attribute(attr::CALL_PASSTHROUGH, list);
    }
    if let Some(odd) = call.operands(Segment::Live).find(|value| !value.ty().is_gc_operand()) {
        return Err(refusals::across_second_return(op, odd));
    }
    let element = context.pointer_type(1);
    let (entry, before) = (Builder::at_start(function.entry(), op.location()), Builder::before(op));
    let (mut memories, mut slots) = (Vec::new(), HashMap::new());
    for way in call.continuations() {
        let (behind, mut bases) = (way.builder(), HashMap::new());
        let mut relocates = Vec::from_iter(way.projections().filter_map(Relocate::of));
        relocates.sort_by_key(|relocate| (relocate.base_index(), relocate.derived_index()));
        let values = relocates.iter().map(|relocate| {
            let [base, derived] = relocate.inputs();
            let address = *slots.entry(base).or_insert_with(|| {
                let address = entry.stack_slot(element);
                before.store(before.cast(base, element), address, Access::Volatile);
                memories.push(Memory { address, element });
                address
            });
            let moved = *bases.entry(base).or_insert_with(|| {
                behind.cast(behind.load(address, element, Access::Volatile), base.ty())
            });
            if base == derived {
                return moved;
            }
            let distance = before.gc(Kind::Distance, &[base, derived], context.integer_type(64));
            behind.gc(Kind::Offset, &[moved, distance], derived.ty())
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

/// Puts a statepoint behind an intrinsic while the rewrite runs, to learn what is live there.
pub fn probe(intrinsic: Op) {
    let builder = match intrinsic.successors().next() {
        Some(normal) => Builder::at_start(normal, intrinsic.location()),
        None => Builder::after(intrinsic),
    };
    let callee = Callee::Direct(intrinsic.context().symbol(PROBE));
    builder.pending_statepoint(&PendingCall::of(callee), None);
}

/// Takes a probe out, and refuses whatever has crossed it.
fn remove<'c>(probe: Statepoint<'c>, function: &Function<'c>) -> Option<Diagnostic<'c>> {
    let is_listed =
        |op: &Op| op.kind() == Kind::RootSlot && probe.slots().any(|slot| slot == slot_number(*op));
    let in_memory = || Some(function.op.children().find(is_listed)?.operand(0));
    let crossing = probe.operands(Segment::Live).next().or_else(in_memory);
    let refusal = crossing.map(|value| refusals::across_suspension(function, probe.op(), value));
    for relocate in Vec::from_iter(probe.projections().filter_map(Relocate::of)) {
        relocate.op().replace_with([probe.live(relocate.derived_index())]);
    }
    probe.op().erase();
    refusal
}
