//! Checks the numbered slots of a frame. Whenever the collector or the program reads one, it has
//! been filled, every statepoint since has updated it, and it still holds what is wanted.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use gc_mlir_dialects::gc::Statepoint;
use hashbrown::HashMap;

use super::{
    horizon::Time,
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    graph::Node,
    model::{Kind, slot_number},
};

/// What is done with one slot. Each list is in the order of time.
#[derive(Default)]
struct Slot {
    /// Its spills, or its `gc.root_slot`.
    fills: Vec<Time>,
    is_memory: bool,
    listings: Vec<Time>,
    /// Each reload, behind the time of its spill.
    reloads: Vec<(Time, Time)>,
}

pub fn check<'c>(subject: &Subject<'_, 'c>) -> Vec<Diagnostic<'c>> {
    let (mut slots, mut spills) = (BTreeMap::<u32, Slot>::new(), HashMap::new());
    let mut statepoints = Vec::new();
    for Step { op, kind, collects, time, .. } in subject.steps() {
        if collects.moves_objects() {
            statepoints.push(time);
            for number in Statepoint::of(op).into_iter().flat_map(Statepoint::slots) {
                slots.entry(number).or_default().listings.push(time);
            }
        } else if matches!(kind, Kind::Spill | Kind::RootSlot) {
            let slot = slots.entry(slot_number(op)).or_default();
            slot.fills.push(time);
            slot.is_memory |= kind == Kind::RootSlot;
            spills.insert(op, time);
        } else if kind == Kind::Reload
            && let Some(spill) = op.operand(0).defining_op()
        {
            slots.entry(slot_number(spill)).or_default().reloads.push((spills[&spill], time));
        }
    }
    let mut search = Search { subject, entered: vec![0; subject.order.len()], round: 0 };
    slots.iter_mut().filter_map(|(&it, slot)| search.fault(it, slot, &statepoints)).collect()
}

struct Search<'a, 'c> {
    subject: &'a Subject<'a, 'c>,
    /// The last round that came into each run from its end.
    entered: Vec<u32>,
    round: u32,
}

impl<'c> Search<'_, 'c> {
    fn fault(
        &mut self,
        number: u32,
        slot: &mut Slot,
        statepoints: &[Time],
    ) -> Option<Diagnostic<'c>> {
        let subject = self.subject;
        let place = |time| subject.at(time).op.location();
        let has = |times: &[Time], time| times.binary_search(&time).is_ok();
        if let (true, &[first, second, ..]) = (slot.is_memory, &slot.fills[..]) {
            let message = format!("slot {number} is taken");
            let error = Diagnostic::error(place(second), message, "number this anew");
            return Some(error.with_note(place(first), "it is taken here"));
        }

        // Stack memory is zeroed as its life starts again, so it need not be listed in between.
        let events = [&slot.fills[..], if slot.is_memory { &[][..] } else { statepoints }];
        let readers = slot.listings.iter().copied().chain(slot.reloads.iter().map(|pair| pair.1));
        let is_good = |event| has(&slot.fills, event) || has(&slot.listings, event);
        if let Some((reader, event)) = self.bad_event_before(readers, events, is_good) {
            let help = "list a slot at every statepoint between its spill and its reloads, and at no other";
            let Some(statepoint) = event else {
                let message = format!("slot {number} may be empty here");
                return Some(Diagnostic::error(place(reader), message, help));
            };
            let message = format!("this reads a stale reference from slot {number}");
            let fill = slot.fills.iter().rfind(|&&it| it < statepoint).or(slot.fills.first());
            let error = Diagnostic::error(place(reader), message, help)
                .with_note(place(*fill.unwrap_or(&reader)), "it is stored here");
            return Some(error.with_note(place(statepoint), "its object may move here"));
        }
        slot.reloads.sort_unstable();
        let mut shared = slot.reloads.chunk_by(|a, b| a.0 == b.0).filter(|_| slot.fills.len() > 1);
        shared.find_map(|reloads| {
            let (own, readers) = (reloads[0].0, reloads.iter().map(|pair| pair.1));
            let (reader, other) =
                self.bad_event_before(readers, [&slot.fills, &[]], |at| at == own)?;
            let message = format!("this may reload another reference from slot {number}");
            let error =
                Diagnostic::error(place(reader), message, "give the two spills different slots");
            let error = error.with_note(place(own), "its own is stored here");
            Some(error.with_note(place(other?), "the other is stored here"))
        })
    }

    /// Follows every path back from each reader to the last of the `events` on it. Returns a reader
    /// for which that is not good, or for which a path from the function's entry has none.
    fn bad_event_before(
        &mut self,
        mut readers: impl Iterator<Item = Time>,
        events: [&[Time]; 2],
        is_good: impl Fn(Time) -> bool,
    ) -> Option<(Time, Option<Time>)> {
        let subject = self.subject;
        self.round += 1;
        let mut open = Vec::new();
        readers.find_map(|reader| {
            open.push((subject.at(reader).run, reader));
            while let Some((node, end)) = open.pop() {
                let last =
                    |times: &[Time]| times[..times.partition_point(|&at| at < end)].last().copied();
                let latest = events.into_iter().filter_map(last).max();
                match latest.filter(|&at| at > subject.times(node).start) {
                    Some(event) if is_good(event) => continue,
                    Some(event) => return Some((reader, Some(event))),
                    None if node == Node::ROOT => return Some((reader, None)),
                    None => {}
                }
                let earlier = subject.flow.graph.predecessors(node).filter(|earlier| {
                    std::mem::replace(&mut self.entered[earlier.index()], self.round) != self.round
                });
                open.extend(earlier.map(|earlier| (earlier, subject.times(earlier).end)));
            }
            None
        })
    }
}
