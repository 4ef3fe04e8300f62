//! Forwards what a member holds to the loads of it, and drops the stores that are overwritten.
//!
//! An allocation or a poll changes no member, but any call may. Nothing is carried into a loop, so one
//! that waits for another thread reads again on each trip.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::{
    gc::{New, Place},
    ir::{Builder, Op, Value},
};

use crate::{
    graph::Node,
    model::{Build, Flow, Kind, Meaning, Program, Slot, types_agree, uncast},
};

/// So many members are followed at a time. The oldest is forgotten first.
const MOST_KNOWN: usize = 24;

#[derive(Clone, Copy, PartialEq)]
struct Member<'c> {
    object: Value<'c>,
    slot: Slot<'c>,
}

impl<'c> Member<'c> {
    fn of(program: &Program<'c>, access: Op<'c>) -> Option<Self> {
        Some(Self { slot: program.slot_of(access)?, object: uncast(Place::of(access).object) })
    }

    fn may_alias(self, other: Self, program: &Program<'c>) -> bool {
        let maker = |it: Self| program.object_of(it.object).map(|it| it.op());
        self.slot.may_overlap(other.slot)
            && maker(self).is_none_or(|a| maker(other).is_none_or(|b| a == b))
    }
}

/// What some members hold.
type Contents<'c> = Vec<(Member<'c>, Value<'c>)>;

pub fn forward<'c>(program: &Program<'c>, flow: &Flow<'c>) {
    // A block that has not been read yet knows nothing.
    let mut exits = SecondaryMap::<Node, Contents>::new();
    for node in flow.graph.reverse_postorder() {
        let mut sources = flow.graph.predecessors(node);
        let mut contents = sources.next().map(|first| exits[first].clone()).unwrap_or_default();
        for source in sources {
            contents.retain(|entry| exits[source].contains(entry));
        }
        let mut block = Block { program, contents, unread: Vec::new() };
        flow.blocks[node].ops().for_each(|op| block.step(op));
        exits[node] = block.contents;
    }
}

struct Block<'a, 'c> {
    program: &'a Program<'c>,
    contents: Contents<'c>,
    /// The stores in this block that nothing can have seen yet.
    unread: Vec<(Member<'c>, Op<'c>)>,
}

fn push<T>(list: &mut Vec<T>, entry: T) {
    if list.len() == MOST_KNOWN {
        list.remove(0);
    }
    list.push(entry);
}

impl<'c> Block<'_, 'c> {
    fn step(&mut self, op: Op<'c>) {
        let (program, kind) = (self.program, op.kind());
        let member =
            matches!(kind, Kind::HeapLoad | Kind::HeapStore).then(|| Member::of(program, op));
        match (kind, member.flatten()) {
            (Kind::HeapLoad, Some(member)) if member.slot.is_const => {}
            (Kind::HeapLoad, Some(member)) => self.load(op, member),
            (Kind::HeapStore, Some(member)) => self.store(op, member),
            (Kind::Alloc, _) => self.allocate(op),
            _ if (self.contents.is_empty() && self.unread.is_empty()) || op.is_pure() => {}
            (Kind::Poll | Kind::KeepAlive | Kind::StoreGlobal, _) => self.unread.clear(),
            _ => {
                self.unread.clear();
                if op.has_regions() || op.may_write() {
                    self.contents.clear();
                }
            }
        }
    }

    fn load(&mut self, op: Op<'c>, member: Member<'c>) {
        let ty = op.result().ty();
        if let Some(&(_, value)) =
            self.contents.iter().find(|it| it.0 == member && types_agree(it.1.ty(), ty))
        {
            return op.replace_with([Builder::before(op).cast(value, ty)]);
        }
        self.unread.retain(|store| !store.0.may_alias(member, self.program));
        push(&mut self.contents, (member, op.result()));
    }

    fn store(&mut self, op: Op<'c>, member: Member<'c>) {
        self.unread.extract_if(.., |store| store.0 == member).for_each(|store| store.1.erase());
        self.contents.retain(|entry| !entry.0.may_alias(member, self.program));
        push(&mut self.contents, (member, op.operand(0)));
        push(&mut self.unread, (member, op));
    }

    fn allocate(&mut self, op: Op<'c>) {
        // It may throw, to a handler that reads anything.
        self.unread.clear();
        let layout = crate::model::Object::New(op).layout();
        for (position, value) in
            New::of(op).into_iter().flat_map(New::values).take(MOST_KNOWN).enumerate()
        {
            if let Some(slot) = self.program.slot(layout, position).filter(|slot| !slot.is_const) {
                push(&mut self.contents, (Member { object: op.result(), slot }, value));
            }
        }
    }
}
