//! Follows what is put in one slot, to a read behind a statepoint.

use std::iter::once;

use cranelift_entity::EntityRef;
use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashSet;

use super::Access;
use crate::{
    diagnostic::Diagnostic,
    graph::Node,
    model::{Kind, Origins, Reach, Words, constant_offset_from, made_by, slot_type, target},
    verify::{
        addresses::{self, is_restored},
        horizon::Time,
        subject::Subject,
    },
};

pub struct Search<'a, 'c> {
    pub subject: &'a Subject<'a, 'c>,
    pub statepoints: &'a [Time],
    /// In the order of time.
    pub accesses: &'a [(Time, Access<'c>)],
    pub addresses: &'a Origins<'c>,
}

/// What waits in a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Reference,
    /// A reference in a word that the slot's type does not call one, and no collector updates.
    Misplaced,
    /// The address of an object, of which a reference is made later.
    Address,
    /// The same as a plain pointer, which any reader may go through.
    Pointer,
    /// Whatever a copy or a callee has put there, which is later loaded as a reference.
    Unknown,
}

impl<'c> Search<'_, 'c> {
    pub fn fault(&self) -> Option<Diagnostic<'c>> {
        let listings = self.accesses.iter().filter(|entry| entry.1 == Access::Root).count();
        let is_root = listings > 0;
        let is_pinned =
            |entry: &(Time, Access)| self.subject.pinned.contains_key(&self.subject.at(entry.0).op);
        let unknown =
            (!is_root && !self.accesses.iter().any(is_pinned)).then_some(Content::Unknown);
        let hidden = once(Content::Address)
            .chain(unknown)
            .filter(|&content| self.gives_reference_from(content));
        once(Content::Reference)
            .chain(hidden)
            .find_map(|content| self.first_fault(content, listings))
    }

    /// Whether what is loaded from the slot is a reference, or is made into one if it is an address.
    fn gives_reference_from(&self, content: Content) -> bool {
        let Self { subject, accesses, addresses, .. } = *self;
        let reads = accesses.iter().filter(|entry| matches!(entry.1, Access::Read(_)));
        let mut loads = reads.map(|entry| subject.at(entry.0).op);
        if content != Content::Address {
            return loads.any(|load| subject.holds_reference(load.result()));
        }
        let stores = accesses.iter().filter(|entry| matches!(entry.1, Access::Write(..)));
        let stored = stores.map(|entry| subject.at(entry.0).op.operand(0));
        let stored = Vec::from_iter(stored.filter(|value| addresses.contains_key(value)));
        let is_root = accesses.iter().any(|entry| entry.1 == Access::Root);
        let traces = || addresses::spread(subject.function, Reach::Trace, &Vec::from_iter(loads));
        stored.iter().any(|value| value.ty().address_space().is_some())
            || (!stored.is_empty() && !is_root && is_restored(subject.function, &traces()))
    }

    /// `listings` is how many statepoints have the slot for a root.
    fn first_fault(&self, content: Content, listings: usize) -> Option<Diagnostic<'c>> {
        // Stores at one address share a search, so each run is entered at most twice for it.
        let mut entered: HashSet<(Value, usize, bool)> = HashSet::new();
        self.accesses.iter().find_map(|&(stored, access)| {
            let (subject, op) = (self.subject, self.subject.at(stored).op);
            let address = match (content, access) {
                (Content::Reference, Access::Write(address, true)) => address,
                (Content::Address, Access::Write(address, _))
                    if self.addresses.contains_key(&op.operand(0)) =>
                {
                    address
                }
                (Content::Unknown, Access::Escape) => op.operand(0),
                _ => return None,
            };
            let content = if content == Content::Reference
                && listings > 0
                && self.is_misplaced(address, op.operand(0))
            {
                Content::Misplaced
            } else {
                content
            };
            if content == Content::Reference && listings == self.statepoints.len() {
                return None;
            }
            let content = match op.operand(0).ty().address_space() {
                Some(_) if content == Content::Address => Content::Pointer,
                _ => content,
            };
            let mut open: Vec<(Node, Time, Option<Time>)> =
                vec![(subject.at(stored).run, stored + 1, None)];
            while let Some((node, from, mut crossed)) = open.pop() {
                match self.follow((content, address), from..subject.times(node).end, &mut crossed) {
                    Outcome::Gone => {}
                    Outcome::Stale { read, statepoint } => {
                        return Some(self.describe(content, [stored, statepoint, read]));
                    }
                    Outcome::Waiting => {
                        let next = subject.flow.graph.successors(node);
                        let next = next
                            .filter(|n| entered.insert((address, n.index(), crossed.is_some())));
                        open.extend(next.map(|next| (next, subject.times(next).start, crossed)));
                    }
                }
            }
            None
        })
    }

    /// Whether `address` is at a constant offset in an alloca with references, whose type has none
    /// where `value` has one.
    fn is_misplaced(&self, address: Value<'c>, value: Value<'c>) -> bool {
        let function = self.subject.function;
        constant_offset_from(function, address).is_some_and(|(start, offset)| {
            let ty = made_by(start, Kind::StackSlot).and_then(slot_type);
            let words = ty
                .filter(|&ty| function.strategy.holds_reference(ty))
                .and_then(|ty| Words::of(function, ty));
            let own = Words::of(function, value.ty()).map_or(vec![0], |words| words.references);
            let mut offsets = own.into_iter().map(|word| offset + i64::from(word * target::WORD));
            words.is_some_and(|words| offsets.any(|offset| !words.is_reference_at(offset)))
        })
    }

    /// Follows the reference at `address` through a part of one run.
    fn follow(
        &self,
        (content, address): (Content, Value<'c>),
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
            let until =
                if has(Access::Root) && content == Content::Reference { time } else { time + 1 };
            *crossed = crossed.or(self.first_statepoint(from..until));
            from = time + 1;
            let is_read = (matches!(content, Content::Reference | Content::Pointer)
                && has(Access::Escape))
                || group.iter().any(|entry| self.may_read(entry, (content, address)));
            let overwrites = |entry: &(Time, Access<'c>)| match entry.1 {
                Access::Write(at, _) => at == address || content == Content::Unknown,
                Access::Escape => content != Content::Reference,
                other => other == Access::End,
            };
            if let Some(statepoint) = crossed.filter(|_| is_read) {
                return Outcome::Stale { read: time, statepoint };
            } else if group.iter().any(overwrites) {
                return Outcome::Gone;
            }
        }
        *crossed = crossed.or(self.first_statepoint(from..span.end));
        Outcome::Waiting
    }

    fn may_read(
        &self,
        &(time, access): &(Time, Access<'c>),
        (content, address): (Content, Value<'c>),
    ) -> bool {
        let loads_reference = || self.subject.holds_reference(self.subject.at(time).op.result());
        match access {
            Access::Read(from) if content == Content::Misplaced => {
                loads_reference() && self.is_misplaced(from, self.subject.at(time).op.result())
            }
            Access::Read(from) if content == Content::Pointer => {
                let place = |it| constant_offset_from(self.subject.function, it);
                self.subject.at(time).op.result().ty().address_space() == Some(0)
                    && place(from).zip(place(address)).is_none_or(|(read, written)| read == written)
            }
            Access::Read(from) => from == address || loads_reference(),
            _ => false,
        }
    }

    fn first_statepoint(&self, span: std::ops::Range<Time>) -> Option<Time> {
        let first = self.statepoints.partition_point(|&time| time < span.start);
        self.statepoints.get(first).copied().filter(|&time| time < span.end)
    }

    fn describe(&self, content: Content, times: [Time; 3]) -> Diagnostic<'c> {
        let [store, statepoint, read] =
            times.map(|time| self.subject.at(time).op).map(Op::location);
        let message = "this may read a stale reference from a stack slot";
        let help =
            "keep the reference in an SSA value, or in a slot whose type says that it holds one";
        let error = Diagnostic::error(read, message, help)
            .with_note(store, "it is stored here")
            .with_note(statepoint, "its object may move here");
        match content {
            Content::Reference | Content::Misplaced => error,
            _ => self.subject.function.unsafe_code(error),
        }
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
