//! Derived pointers that go into memory. A slot that only its function reads and writes gets the
//! base, and a twin of the slot gets the distance. Any other memory is refused.

use gc_mlir_dialects::ir::{Builder, Op, Value};
use hashbrown::{HashMap, HashSet};

use super::Subject;
use crate::{
    analysis::Derived,
    diagnostic::Diagnostic,
    graph::Direction,
    model::{
        Access, Build, Collects, Kind, Meaning, Operator, accesses_through, arguments_of,
        constant_offset_from, made_by, size_of, slot_type,
    },
};

/// The loads and stores of references that may meet: those of one word, or else of a whole slot.
struct Cell<'c> {
    slot: Op<'c>,
    loads: Vec<Op<'c>>,
    stores: Vec<Op<'c>>,
    is_one_word: bool,
}

fn address_of(access: Op<'_>) -> Value<'_> {
    access.operand(access.operand_count() - 1)
}

fn value_of(access: Op<'_>) -> Value<'_> {
    access.results().next().unwrap_or(access.operand(0))
}

/// Whether `value` is seen at a glance to be no derived pointer.
fn is_plain(value: Value) -> bool {
    value.defining_op().is_some_and(|op| op.kind().gives_bases() || op.kind().is_literal())
}

impl<'c> Subject<'_, 'c> {
    /// The cells of a slot, if nothing but its loads and stores can tell what is in it.
    fn cells_of(&self, slot: Op<'c>) -> Option<Vec<Cell<'c>>> {
        let holds = |ty| self.function.strategy.holds_reference(ty);
        slot_type(slot).filter(|&ty| holds(ty) && !slot.result().ty().is_gc_operand())?;
        let mut accesses = accesses_through(slot.result())?;
        accesses.iter().all(|op| matches!(op.kind(), Kind::Load | Kind::Store)).then_some(())?;
        accesses.retain(|&op| holds(value_of(op).ty()));
        accesses.iter().all(|&op| value_of(op).ty().is_gc_operand()).then_some(())?;
        let offset = |op| constant_offset_from(self.function, address_of(op)).map(|it| it.1);
        let is_one_word = accesses.iter().all(|&op| offset(op).is_some());
        let mut accesses =
            Vec::from_iter(accesses.into_iter().map(|op| (offset(op).filter(|_| is_one_word), op)));
        accesses.sort_by_key(|access| access.0);
        let cell = |all: &[(Option<i64>, Op<'c>)]| {
            let (loads, stores) = all.iter().map(|it| it.1).partition(|op| op.kind() == Kind::Load);
            Cell { slot, loads, stores, is_one_word }
        };
        Some(accesses.chunk_by(|a, b| a.0 == b.0).map(cell).collect())
    }

    pub(super) fn keep_bases_in_slots(&mut self) {
        let cells = self.ops.slots.iter().filter_map(|&slot| self.cells_of(slot));
        let cells = Vec::from_iter(cells.flatten());
        if cells.iter().flat_map(|cell| &cell.stores).all(|store| is_plain(store.operand(0))) {
            return;
        }
        let (order, mut derived) =
            (self.program.order_of(self.function), Derived::of(self.function));
        let stores = cells
            .iter()
            .enumerate()
            .flat_map(|(at, cell)| cell.stores.iter().map(move |&it| (it, at)));
        let mut open =
            Vec::from_iter(stores.clone().filter(|it| derived.contains(it.0.operand(0))));
        let (cell_of, mut sweeps): (HashMap<Op, usize>, _) = (stores.collect(), HashMap::new());
        // A load gives a derived pointer if the store of one may be the last before it.
        while let Some((store, index)) = open.pop() {
            let Cell { loads, stores, is_one_word, .. } = &cells[index];
            let stops = stores.iter().copied().filter(|_| *is_one_word);
            let sweep =
                sweeps.entry(index).or_insert_with(|| order.sweep(Direction::Forward, [], stops));
            sweep.extend(order.point(store));
            let reached =
                loads.iter().filter(|&&load| order.point(load).is_some_and(|at| sweep.covers(at)));
            let uses = derived
                .add(reached.map(|load| load.result()).collect())
                .into_iter()
                .flat_map(Value::uses);
            open.extend(uses.filter_map(|(user, _)| Some((user, *cell_of.get(&user)?))));
        }
        let split = Vec::from_iter(
            (0..cells.len()).filter(|index| sweeps.contains_key(index)).map(|it| &cells[it]),
        );
        let stores = split.iter().flat_map(|cell| &cell.stores).copied();
        let moved: HashSet<Op> =
            stores.filter(|store| derived.contains(store.operand(0))).collect();
        let mut twins = HashMap::new();
        for cell in split {
            let twin = *twins.entry(cell.slot).or_insert_with(|| self.twin_of(cell.slot));
            cell.stores.iter().for_each(|&store| split_store(store, twin, moved.contains(&store)));
            let loads = cell.loads.iter().filter(|load| derived.contains(load.result()));
            loads.for_each(|&load| join_load(load, twin));
        }
    }

    /// Memory of the same size, which is zeroed whenever the slot is.
    fn twin_of(&self, slot: Op<'c>) -> Value<'c> {
        let (builder, count) = (Builder::after(slot), slot.operand(0));
        let size =
            slot_type(slot).and_then(|ty| size_of(self.function, ty)).map_or(0, |it| it.bytes);
        let twin = builder.stack_array(builder.word_array(size.div_ceil(8), false), count);
        let bytes = builder.arithmetic(Operator::Multiply, builder.widened(count), size as i64);
        let starts = slot.result().uses().filter(|(user, _)| user.kind() == Kind::LifeStart);
        for builder in
            Vec::from_iter(starts.map(|(start, _)| Builder::after(start)).chain([builder]))
        {
            builder.zero(twin, bytes);
        }
        twin
    }

    /// A leaf may take a derived pointer, but takes it for a base if it stores it.
    pub(super) fn refuse_kept_pointers(&mut self) {
        let (function, mut derived) = (self.function, None);
        for &call in self.ops.calls.iter().filter(|_| self.module.parameters.any_kept()) {
            if function.has_interior_pointers()
                || self.program.collects(function, call) != Collects::Never
            {
                continue;
            }
            for (index, argument) in arguments_of(call).into_iter().enumerate() {
                if let Some(store) = self.module.parameters.kept(call, index)
                    && derived.get_or_insert_with(|| Derived::of(function)).contains(argument)
                {
                    let message = "a derived pointer escapes without its base";
                    let help =
                        "pass the object and an offset, and derive the pointer where it is used";
                    let error = Diagnostic::error(call.location(), message, help);
                    self.refusals.push(error.with_note(store, "the callee stores it here"));
                }
            }
        }
    }
}

/// The place in `twin` that answers to `address` in its slot.
fn mirrored<'c>(builder: Builder<'c>, address: Value<'c>, twin: Value<'c>) -> Value<'c> {
    let offset = |value| made_by(value, Kind::Offset);
    let chain = Vec::from_iter(std::iter::successors(offset(address), |op| offset(op.operand(0))));
    chain.into_iter().rev().fold(twin, |pointer, op| {
        let copy = builder.clone_op(op);
        copy.set_operand(0, pointer);
        copy.result()
    })
}

fn split_store<'c>(store: Op<'c>, twin: Value<'c>, is_derived: bool) {
    let (builder, pointer) = (Builder::before(store), store.operand(0));
    let mut distance = builder.constant(64, 0);
    if is_derived {
        distance = builder.gc(Kind::PointerOffset, &[pointer], distance.ty());
        store.set_operand(0, builder.base_of(pointer));
    }
    builder.store(distance, mirrored(builder, address_of(store), twin), Access::Volatile);
}

fn join_load<'c>(load: Op<'c>, twin: Value<'c>) {
    let (builder, uses) = (Builder::after(load), Vec::from_iter(load.result().uses()));
    let (place, word) =
        (mirrored(builder, address_of(load), twin), builder.context().integer_type(64));
    let pointer = builder.offset(load.result(), builder.load(place, word, Access::Volatile), 1);
    uses.into_iter().for_each(|(user, position)| user.set_operand(position, pointer));
}
