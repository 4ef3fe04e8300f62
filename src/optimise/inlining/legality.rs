//! Whether code means the same in another function.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Block, Op, Type},
};

use crate::model::{
    Dialect, Function, Kind, Linkage, Meaning, Program, attr, claims, direct_callee, is_invoke,
    is_simple_call, is_special_call,
};

/// Whether nothing is said about a function that its code would lose, or gain, by moving.
pub fn is_unremarkable(function: Op) -> bool {
    use attr::{
        ALWAYS_INLINE, CCONV, PASSTHROUGH, PERSONALITY, STRATEGY, TARGET_CPU, TARGET_FEATURES,
    };
    let known =
        [STRATEGY, PASSTHROUGH, CCONV, PERSONALITY, ALWAYS_INLINE, TARGET_CPU, TARGET_FEATURES];
    Linkage::of(function) != Linkage::Replaceable
        && function.discardable_attributes().all(|(name, _)| known.contains(&name.as_str()))
}

/// Whether a statepoint is an invoke that says no more than a call with a handler and these attributes.
fn is_plain_invoke(statepoint: Statepoint, allowed: &[&str]) -> bool {
    let mut attributes = statepoint.call_attributes().into_iter().flat_map(Attribute::entries);
    statepoint.landing_pad().is_some()
        && statepoint.is_pending()
        && !statepoint.has_deopt()
        && !statepoint.is_transition()
        && statepoint.id().or(statepoint.patch_bytes()).is_none()
        && attributes.all(|(name, _)| allowed.contains(&name.as_str()))
}

/// Whether a call means no more than its callee's body.
pub fn is_plain_call<'c>(program: &Program<'c>, op: Op<'c>) -> bool {
    let is_plain =
        || is_simple_call(op) && !op.has(attr::NO_INLINE) && !program.calls.has_tail_mark(op);
    Statepoint::of(op).map_or_else(is_plain, |it| is_plain_invoke(it, &[attr::CCONV]))
        && op.discardable_attributes().next().is_none()
}

/// Whether `op` means the same in any function that has the same personality.
pub fn can_move<'c>(program: &Program<'c>, op: Op<'c>) -> bool {
    let is_movable = match op.kind() {
        Kind::Statepoint => Statepoint::of(op)
            .is_some_and(|it| is_plain_invoke(it, &[attr::CCONV, attr::NO_INLINE])),
        Kind::Catch | Kind::Debug => true,
        Kind::Call => {
            let is_indirect = op.dialect() == Dialect::Core && direct_callee(op).is_none();
            (is_simple_call(op) || is_indirect || is_invoke(op))
                && !is_special_call(op)
                && !program.calls.has_tail_mark(op)
        }
        _ => !op.row().is_local && !op.names_intrinsic(),
    };
    is_movable
        && matches!(op.dialect(), Dialect::Gc | Dialect::Llvm | Dialect::Core | Dialect::Scf)
        && !op.has(attr::HAS_DEOPT)
        && !claims::has_scopes(op)
        && program.resumption(op).is_none()
}

pub fn fits(callee: &Function, caller: &Function) -> bool {
    let mut exits = callee.body.blocks().filter_map(Block::terminator);
    callee.strategy.name == caller.strategy.name
        && claims::carry_over(callee.op, caller.op)
        && exits.any(|op| op.kind() == Kind::Return)
}

/// Gives `caller` the personality of `callee`, unless it has another, or its pads have another type.
pub fn share_personality<'c>(callee: Op<'c>, caller: Op<'c>) -> bool {
    let Some(own) = callee.attribute(attr::PERSONALITY) else { return true };
    let pad_type = |function: Op<'c>| -> Option<Type<'c>> {
        let pad =
            function.children().find(|op| matches!(op.kind(), Kind::Pad | Kind::NativePad))?;
        pad.results().last().map(|it| it.ty())
    };
    let is_usual =
        |function| pad_type(function).is_none_or(|ty| ty.to_string() == "!llvm.struct<(ptr, i32)>");
    let fits = caller.attribute(attr::PERSONALITY).is_none_or(|other| other == own)
        && is_usual(callee)
        && is_usual(caller);
    fits.then(|| caller.set_attribute(attr::PERSONALITY, own)).is_some()
}
