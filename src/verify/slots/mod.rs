//! Finds a reference that waits in a stack slot while a statepoint that does not list the slot
//! runs.

mod lowered;
mod search;

use std::collections::BTreeMap;

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::Value,
};
use hashbrown::HashMap;
use search::Search;

use super::{
    addresses,
    ages::Ages,
    horizon::Time,
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    model::{Collects, Kind, Reach, slot_number},
};

/// What an op does with a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access<'c> {
    /// Stores at an address, and whether that is a reference that moves.
    Write(Value<'c>, bool),
    /// Loads from an address.
    Read(Value<'c>),
    /// Hands the slot to code that may read any of it.
    Escape,
    /// Has the collector update it.
    Root,
    End,
}

/// In the order of time.
type Accesses<'c> = Vec<(Time, Access<'c>)>;

pub fn check<'c>(subject: &Subject<'_, 'c>, ages: &Ages<'c>) -> Vec<Diagnostic<'c>> {
    let mut slot_of: HashMap<Value, usize> = HashMap::new();
    let mut numbered: HashMap<u32, usize> = HashMap::new();
    let (mut slots, mut statepoints) = (Vec::<Accesses>::new(), Vec::new());
    let frames = lowered::frames(subject, ages);
    for step @ Step { op, kind, time, .. } in subject.steps() {
        statepoints.extend(step.collects.moves_objects().then_some(time));
        if let Some(statepoint) = (kind == Kind::Statepoint).then(|| Statepoint::of(op)).flatten() {
            for &slot in statepoint.slots().filter_map(|number| numbered.get(&number)) {
                slots[slot].push((time, Access::Root));
            }
        } else if kind == Kind::RootSlot {
            let slot = slot_of.get(&op.operand(0));
            numbered.extend(slot.map(|&slot| (slot_number(op), slot)));
            continue;
        }
        if kind == Kind::StackSlot && !frames.contains_key(&op.result()) {
            slot_of.insert(op.result(), slots.len());
            // In a loop, each trip has new memory.
            slots.push(vec![(time, Access::End)]);
        } else if slots.is_empty() {
            continue;
        }
        for (position, operand) in op.operands().enumerate() {
            let Some(&slot) = slot_of.get(&operand) else {
                continue;
            };
            if matches!(kind, Kind::Offset | Kind::Cast(_) | Kind::Relocate)
                && op.results().len() == 1
            {
                slot_of.insert(op.result(), slot);
                break;
            }
            slots[slot].extend(access(subject, ages, step, position).map(|access| (time, access)));
        }
    }
    let ops = subject.unpinned().take_while(|_| !slots.is_empty());
    let casts = addresses::casts(subject.function, ops, |it| ages.is_fixed(it));
    let addresses = &addresses::spread(subject.function, Reach::Address, &casts);
    let search = |accesses: &Vec<_>| {
        Search { subject, statepoints: &statepoints, accesses, addresses }.fault()
    };
    slots.extend(frames.into_values().flat_map(BTreeMap::into_values));
    // The order of the frames is that of their addresses.
    slots.sort_by_key(|accesses| accesses.first().map(|access| access.0));
    slots.iter().filter_map(search).collect()
}

fn access<'c>(
    subject: &Subject<'_, 'c>,
    ages: &Ages<'c>,
    step: Step<'c>,
    position: usize,
) -> Option<Access<'c>> {
    let op = step.op;
    let is_root = |s: Statepoint| s.positions(Segment::Live).contains(&position);
    Some(match step.kind {
        Kind::Store if position == 1 => {
            let stored = op.operand(0);
            let stays = ages.is_fixed(stored) || subject.pinned.contains_key(&op);
            Access::Write(op.operand(1), subject.holds_reference(stored) && !stays)
        }
        Kind::Load => Access::Read(op.operand(0)),
        Kind::LifeStart | Kind::LifeEnd => Access::End,
        Kind::Debug | Kind::Fill | Kind::Spill => return None,
        _ if Statepoint::of(op).is_some_and(is_root) => Access::Root,
        // The roots of a lowered statepoint are among its bundles.
        _ if step.collects == Collects::Lowered
            && op.as_call().is_some_and(|call| position >= call.arguments.end) =>
        {
            Access::Root
        }
        _ => Access::Escape,
    })
}
