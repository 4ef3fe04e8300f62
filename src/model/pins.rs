//! Pins: stack slots whose object stays where it is.
//!
//! A store into one covers the op behind it, which exposes that object's address or puts it in
//! memory that is no root.

use std::iter::successors;

use gc_mlir_dialects::ir::{Builder, Op, Value};
use gc_mlir_maps::regions;
use hashbrown::HashSet;

use super::{Access, Build, Cast, Function, Kind, Meaning, attr, listed_regions, made_by};

/// The slots of one function that are pins.
pub struct Pins<'c>(HashSet<Value<'c>>);

impl<'c> Pins<'c> {
    /// Those that `ops` make, or list if they have been lowered.
    pub fn among(ops: impl Iterator<Item = Op<'c>>) -> Self {
        let mut slots = HashSet::new();
        for op in ops {
            match op.kind() {
                Kind::StackSlot if is_pin(op.result()) => _ = slots.insert(op.result()),
                Kind::Call => {
                    let regions = listed_regions(op).into_iter();
                    slots.extend(regions.filter(|it| it.is_pin()).map(|it| it.start));
                }
                _ => {}
            }
        }
        Self(slots)
    }

    /// Each op that is covered, with the last store that does so.
    pub fn covered(&self) -> impl Iterator<Item = (Op<'c>, Op<'c>)> {
        let uses = self.0.iter().flat_map(|slot| slot.uses());
        let stores = uses.filter(|&(op, at)| op.kind() == Kind::Store && at == 1).map(|it| it.0);
        let holding = stores.filter(|store| made_by(store.operand(0), Kind::Null).is_none());
        // The rewrite may put the ops that give the next one its reference in between.
        let is_glue = |op: &Op| match op.kind() {
            Kind::Offset | Kind::Reload | Kind::Load | Kind::Cast(Cast::Bits) => {
                op.result().ty().is_gc_operand() || op.kind() == Kind::Offset
            }
            kind => kind.is_literal() || kind == Kind::Spill,
        };
        let behind =
            move |store: Op<'c>| successors(store.next(), |op| op.next()).find(|op| !is_glue(op));
        holding.filter_map(move |store| Some((behind(store)?, store)))
    }
}

/// Whether `slot` has been made by [`new_pin`].
pub fn is_pin(slot: Value) -> bool {
    made_by(slot, Kind::StackSlot).is_some_and(|op| op.has(attr::PIN))
}

/// Adds a pin to a function. It becomes a root like any other slot.
pub fn new_pin<'c>(function: &Function<'c>) -> Value<'c> {
    let slot = function.prologue().stack_slot(function.op.context().pointer_type(1));
    slot.defining_op().expect("it has just been made").mark(attr::PIN);
    slot
}

/// The same, for an address that is also read again, so that a collector which cannot pin need not.
pub fn new_optional_pin<'c>(function: &Function<'c>) -> Value<'c> {
    let slot = new_pin(function);
    slot.defining_op().expect("it has just been made").mark(attr::OPTIONAL);
    slot
}

/// The stride of the region that `slot` is, if it is a pin.
pub fn pin_stride(slot: Value) -> Option<u32> {
    let is_optional = slot.defining_op().filter(|_| is_pin(slot))?.has(attr::OPTIONAL);
    Some(if is_optional { regions::OPTIONAL_PIN } else { regions::PIN })
}

/// Puts `object` in a pin, in place of what was there.
pub fn set_pin<'c>(builder: Builder<'c>, pin: Value<'c>, object: Value<'c>) {
    builder.store(builder.cast(object, builder.context().pointer_type(1)), pin, Access::Volatile);
}
