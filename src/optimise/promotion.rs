//! What goes before and after upstream's `sroa` and `mem2reg`.

use gc_mlir_dialects::ir::{Builder, Op, Type, Value};

use crate::model::{
    Access, Build, Cast, Function, Kind, Meaning, Words, constant_integer, has_inside, made_by,
    slot_type,
};

/// The name on the location of a use that keeps a slot from being promoted.
const HELD: &str = "held back";

/// Whether promoting the function's stack slots may spare it a root.
pub fn is_worthwhile(function: &Function) -> bool {
    let slots = function.op.children().filter(|op| op.kind() == Kind::StackSlot);
    slots.filter_map(slot_type).any(|ty| function.strategy.holds_reference(ty))
}

/// Stores null wherever the life of a slot starts anew. Promotion would let the old value through.
pub fn start_lives_with_null(function: &Function) {
    for op in Vec::from_iter(function.op.descendants().filter(|op| op.block() != function.entry()))
    {
        let slot = match op.kind() {
            Kind::StackSlot => Some(op),
            Kind::LifeStart => made_by(op.operand(0), Kind::StackSlot),
            _ => None,
        };
        let Some((slot, ty)) = slot.zip(slot.and_then(slot_type)) else { continue };
        let builder = Builder::after(op);
        if ty.address_space() == Some(1) {
            builder.store(builder.null(ty), slot.result(), Access::Plain);
        } else if let Some(words) = Words::of(function, ty).filter(|it| !it.references.is_empty()) {
            let count = constant_integer(slot.operand(0)).unwrap_or(0);
            builder.zero(
                slot.result(),
                builder.constant(64, count.saturating_mul(words.bytes() as i64)),
            );
        }
    }
}

/// Gives a use to each slot that upstream would get wrong. It splits a copy without regard to address
/// spaces, and takes a member to have no padding.
pub fn hold_back(module: Op) {
    let is_padded = |ty: Type| {
        let bits = ty.integer_width().or(ty.float_width());
        bits.is_some_and(|bits| bits > 8 && !bits.is_power_of_two())
            || ty.as_vector().is_some_and(|it| !it.1.is_power_of_two())
    };
    let is_at_risk = |&slot: &Op| {
        slot_type(slot).is_some_and(|ty| has_inside(ty, Type::members, is_padded))
            || is_copied(slot.result())
    };
    let slots = module.descendants().filter(|op| op.kind() == Kind::StackSlot);
    for slot in Vec::from_iter(slots.filter(is_at_risk)) {
        let builder = Builder::after(slot).located(slot.location().named(HELD));
        builder.gc(Kind::Cast(Cast::Unrealized), &[slot.result()], slot.result().ty());
    }
}

/// Undoes [`hold_back`].
pub fn let_go(module: Op) {
    let casts = module.descendants().filter(|op| op.kind() == Kind::Cast(Cast::Unrealized));
    Op::erase_all(&Vec::from_iter(casts.filter(|op| op.location().behind_name(HELD).is_some())));
}

/// Whether bytes are copied to or from `pointer`, or an offset from it.
fn is_copied(pointer: Value) -> bool {
    pointer.uses().any(|(user, position)| match user.kind() {
        Kind::Offset => position == 0 && is_copied(user.result()),
        kind => kind == Kind::Copy,
    })
}
