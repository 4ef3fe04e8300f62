//! Follows what is put in one slot, to a read behind a statepoint.

use std::iter::once;

use cranelift_entity::EntityRef;
use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashSet;

use super::Access;
use crate::{
    diagnostic::Diagnostic,
    graph::Node,
    model::{Kind, Origins, Reach, Words, constant_offset_from, made_by, slot_type},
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
    /// Whatever a copy or a callee has put there, which is later loaded as a reference.
    Unknown,
}

impl<'c> Search<'_, 'c> {
    pub fn fault(&self) -> Option<Diagnostic<'c>> {
        let is_root = self.accesses.iter().any(|entry| entry.1 == Access::Root);
        let hidden = [Content::Address, Content::Unknown].into_iter();
        let hidden = hidden.filter(|&content| !is_root && self.gives_reference_from(content));
        once(Content::Reference)
            .chain(hidden)
            .find_map(|content| self.first_fault(content, is_root))
    }

    /// Whether what is loaded from the slot is a reference, or is made into one if it is an address.
    fn gives_reference_from(&self, content: Content) -> bool {
        let Self { subject, accesses, addresses, .. } = *self;
        let reads = accesses.iter().filter(|entry| matches!(entry.1, Access::Read(_)));
        let mut loads = reads.map(|entry| subject.at(entry.0).op);
        if content != Content::Address {
            return loads.any(|load| subject.holds_reference(load.result()));
        }
        let stores_address = |&(time, access): &(Time, Access)| {
            matches!(access, Access::Write(..))
                && addresses.contains_key(&subject.at(time).op.operand(0))
        };
        accesses.iter().any(stores_address)
            && is_restored(
                subject.function,
                &addresses::spread(subject.function, Reach::Trace, &Vec::from_iter(loads)),
            )
    }

    fn first_fault(&self, content: Content, is_root: bool) -> Option<Diagnostic<'c>> {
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
            let content = if content == Content::Reference && is_root && self.is_misplaced(address)
            {
                Content::Misplaced
            } else {
                content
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

    /// Whether `address` is at a constant offset in an alloca with references, where its type has none.
    fn is_misplaced(&self, address: Value<'c>) -> bool {
        let function = self.subject.function;
        constant_offset_from(function, address).is_some_and(|(start, offset)| {
            let ty = made_by(start, Kind::StackSlot).and_then(slot_type);
            let words = ty
                .filter(|&ty| function.strategy.holds_reference(ty))
                .and_then(|ty| Words::of(function, ty));
            words.is_some_and(|words| !words.is_reference_at(offset))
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
                if has(Access::Root) && content != Content::Misplaced { time } else { time + 1 };
            *crossed = crossed.or(self.first_statepoint(from..until));
            from = time + 1;
            let is_read = (content == Content::Reference && has(Access::Escape))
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
                loads_reference() && self.is_misplaced(from)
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
        let cast = || self.addresses[&self.subject.at(times[0]).op.operand(0)];
        match content {
            Content::Reference | Content::Misplaced => error,
            Content::Address if addresses::is_gc_ref(cast().operand(0)) => error,
            _ => error.only_warn(),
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
