//! Finds a reference that waits in a stack slot while a statepoint that does not list the slot
//! runs.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Op, Value},
};
use hashbrown::{HashMap, HashSet};

use super::{
    ages::Ages,
    flow::Time,
    frames::slot_number,
    subject::{Step, Subject},
};
use crate::{
    analysis::Node,
    diagnostic::Diagnostic,
    ir::{Kind, listed_regions},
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
    let frames = lowered_frames(subject, ages);
    for step @ Step { op, kind, time, .. } in subject.steps() {
        statepoints.extend(subject.moves_objects(op, kind).then_some(time));
        if let Some(statepoint) = (kind == Kind::Statepoint).then(|| Statepoint::of(op)).flatten() {
            for &slot in statepoint.slots().filter_map(|number| numbered.get(&number)) {
                slots[slot].push((time, Access::Root));
            }
        } else if kind == Kind::Frame {
            let slot = slot_of.get(&op.operand(0)).filter(|_| op.is("gc.root_slot"));
            numbered.extend(slot.map(|&slot| (slot_number(op), slot)));
            continue;
        }
        if kind == Kind::StackSlot && !frames.contains_key(&op.result()) {
            slot_of.insert(op.result(), slots.len());
            slots.push(Vec::new());
        } else if slots.is_empty() {
            continue;
        }
        for (position, operand) in op.operands().enumerate() {
            let Some(&slot) = slot_of.get(&operand) else {
                continue;
            };
            if matches!(kind, Kind::Offset | Kind::Cast | Kind::Relocate) && op.results().len() == 1
            {
                slot_of.insert(op.result(), slot);
                break;
            }
            slots[slot].extend(access(subject, ages, step, position).map(|access| (time, access)));
        }
    }
    let search =
        |accesses: &Vec<_>| Search { subject, statepoints: &statepoints, accesses }.fault();
    slots.extend(frames.into_values().flat_map(BTreeMap::into_values));
    // The order of the frames is that of their addresses.
    slots.sort_by_key(|accesses| accesses.first().map(|access| access.0));
    slots.iter().filter_map(search).collect()
}

/// The arrays that spills have been lowered to, with the accesses to each word. A statepoint lists
/// some words and not others, so each is a slot of its own.
fn lowered_frames<'c>(
    subject: &Subject<'_, 'c>,
    ages: &Ages<'c>,
) -> HashMap<Value<'c>, BTreeMap<u32, Accesses<'c>>> {
    let mut frames: HashMap<_, BTreeMap<_, Accesses>> = HashMap::new();
    for step in subject.steps().filter(|step| step.kind == Kind::Call) {
        for frame in listed_regions(step.op).into_iter().filter(|region| region.stride == 0) {
            let words = frames.entry(frame.start).or_default();
            for word in frame.references {
                words.entry(word).or_default().push((step.time, Access::Root));
            }
        }
    }
    if frames.is_empty() {
        return frames;
    }
    for step in subject.steps() {
        let position = match step.kind {
            Kind::Load => 0,
            _ if step.op.is("llvm.store") => 1,
            _ => continue,
        };
        if let Some((array, word)) = word_at(step.op.operand(position))
            && let Some(words) = frames.get_mut(&array)
        {
            let access = match access(subject, ages, step, position) {
                Some(Access::Write(_, moves)) => Access::Write(array, moves),
                _ => Access::Read(array),
            };
            words.entry(word).or_default().push((step.time, access));
        }
    }
    frames
        .values_mut()
        .flat_map(BTreeMap::values_mut)
        .for_each(|all| all.sort_by_key(|access| access.0));
    frames
}

/// The array and the word of it that `address` names, as the lowering or LLVM's optimiser spells it.
fn word_at(address: Value<'_>) -> Option<(Value<'_>, u32)> {
    let Some(offset) = address.defining_op().filter(|op| op.is("llvm.getelementptr")) else {
        return Some((address, 0));
    };
    let mut indices = offset.inherent("rawConstantIndices")?.i32_elements();
    let index = u32::try_from(indices.next().filter(|_| indices.len() == 0)?).ok()?;
    let width = offset.inherent("elem_type")?.as_type()?.integer_width()?;
    Some((offset.operand(0), (u64::from(index) * u64::from(width) / 64).try_into().ok()?))
}

fn access<'c>(
    subject: &Subject<'_, 'c>,
    ages: &Ages<'c>,
    step: Step<'c>,
    position: usize,
) -> Option<Access<'c>> {
    let op = step.op;
    let is_root = |s: Statepoint| s.positions(Segment::Live).contains(&position);
    Some(match op.name().as_str() {
        "llvm.store" if position == 1 => {
            let stored = op.operand(0);
            Access::Write(op.operand(1), subject.holds_reference(stored) && !ages.is_fixed(stored))
        }
        "llvm.load" => Access::Read(op.operand(0)),
        "llvm.intr.lifetime.end" | "llvm.intr.lifetime.start" => Access::End,
        name if name.starts_with("llvm.intr.dbg.") => return None,
        _ if Statepoint::of(op).is_some_and(is_root) => Access::Root,
        // The roots of a lowered statepoint are among its bundles.
        _ if step.kind == Kind::Call
            && subject.moves_objects(op, step.kind)
            && op.as_call().is_some_and(|call| position >= call.arguments.end) =>
        {
            Access::Root
        }
        _ => Access::Escape,
    })
}

/// Follows the references that are stored in one slot.
struct Search<'a, 'c> {
    subject: &'a Subject<'a, 'c>,
    statepoints: &'a [Time],
    /// In the order of time.
    accesses: &'a [(Time, Access<'c>)],
}

impl<'c> Search<'_, 'c> {
    fn fault(&self) -> Option<Diagnostic<'c>> {
        // Stores at one address share a search, so each run is entered at most twice for it.
        let mut entered: HashSet<(Value, usize, bool)> = HashSet::new();
        self.accesses.iter().find_map(|&(stored, access)| {
            let Access::Write(address, true) = access else {
                return None;
            };
            let flow = &self.subject.flow;
            let mut open: Vec<(Node, Time, Option<Time>)> =
                vec![(flow.run_at(stored), stored + 1, None)];
            while let Some((node, from, mut crossed)) = open.pop() {
                match self.follow(address, from..flow.runs[node].end(), &mut crossed) {
                    Outcome::Gone => {}
                    Outcome::Stale { read, statepoint } => {
                        return Some(self.describe([stored, statepoint, read]));
                    }
                    Outcome::Waiting => {
                        let next = flow.graph.successors(node);
                        let next = next
                            .filter(|n| entered.insert((address, n.index(), crossed.is_some())));
                        open.extend(next.map(|next| (next, flow.runs[next].start, crossed)));
                    }
                }
            }
            None
        })
    }

    /// Follows the reference at `address` through a part of one run.
    fn follow(
        &self,
        address: Value<'c>,
        span: std::ops::Range<Time>,
        crossed: &mut Option<Time>,
    ) -> Outcome {
        let accesses =
            &self.accesses[self.accesses.partition_point(|entry| entry.0 < span.start)..];
        let mut from = span.start;
        for group in accesses.chunk_by(|a, b| a.0 == b.0).take_while(|group| group[0].0 < span.end)
        {
            let time = group[0].0;
            let has = |wanted: Access<'c>| group.iter().any(|entry| entry.1 == wanted);
            // A callee that is handed the slot may read it after a collection of its own.
            let until = if has(Access::Root) { time } else { time + 1 };
            *crossed = crossed.or(self.first_statepoint(from..until));
            from = time + 1;
            let is_read =
                has(Access::Escape) || group.iter().any(|entry| self.may_read(entry, address));
            if let Some(statepoint) = crossed.filter(|_| is_read) {
                return Outcome::Stale { read: time, statepoint };
            } else if has(Access::End)
                || has(Access::Write(address, true))
                || has(Access::Write(address, false))
            {
                return Outcome::Gone;
            }
        }
        *crossed = crossed.or(self.first_statepoint(from..span.end));
        Outcome::Waiting
    }

    fn may_read(&self, &(time, access): &(Time, Access<'c>), address: Value<'c>) -> bool {
        let loads_reference =
            || self.subject.holds_reference(self.subject.flow.op_at(time).result());
        matches!(access, Access::Read(from) if from == address || loads_reference())
    }

    fn first_statepoint(&self, span: std::ops::Range<Time>) -> Option<Time> {
        let first = self.statepoints.partition_point(|&time| time < span.start);
        self.statepoints.get(first).copied().filter(|&time| time < span.end)
    }

    fn describe(&self, times: [Time; 3]) -> Diagnostic<'c> {
        let [store, statepoint, read] =
            times.map(|time| self.subject.flow.op_at(time)).map(Op::location);
        let message = "this may read a stale reference from a stack slot";
        let help =
            "keep the reference in an SSA value, or list the slot among the statepoint's roots";
        Diagnostic::error(read, message, help)
            .with_note(store, "it is stored here")
            .with_note(statepoint, "its object may move here")
    }
}

enum Outcome {
    /// It has been overwritten.
    Gone,
    Waiting,
    Stale {
        read: Time,
        statepoint: Time,
    },
}
