//! What is known about the references that the rules cannot look into.

use gc_mlir_dialects::{
    gc::Continuation,
    ir::{Attribute, Op},
};
use gc_mlir_patterns::facts::{Fact, Facts};

use crate::model::{
    Cast, Function, Kind, Meaning, Program, attr, constant_integer, is_small_integer, uncopied,
};

/// Of the function's parameter at `position`.
pub fn of_parameter(function: &Function, position: usize) -> Facts {
    stated(function.op.inherent(attr::ARG_ATTRS), position)
}

/// Of the result of `op` at `position`.
pub fn of_result<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    op: Op<'c>,
    position: usize,
) -> Facts {
    let returned = |own: Option<Attribute<'c>>, call: Op<'c>| {
        let declared = program.callee(call).and_then(|function| function.inherent(attr::RES_ATTRS));
        stated(own, position).and(stated(declared, position))
    };
    match op.kind() {
        Kind::Alloc => Facts::aligned_like(function.strategy.alignment.into()).and(Fact::NonNull),
        Kind::Constant => Fact::Constant.into(),
        _ if is_small_integer(op) => Facts::from(Fact::Constant).and(Fact::NonNull),
        Kind::Cast(Cast::FromInteger) => match constant_integer(op.operand(0)) {
            None | Some(0) => Facts::default(),
            Some(_) => Facts::from(Fact::Constant).and(Fact::NonNull),
        },
        Kind::Call => returned(op.inherent(attr::RES_ATTRS), op),
        Kind::Result => {
            let statepoint = Continuation::of(op).statepoint();
            returned(statepoint.call_attribute(attr::RES_ATTRS), statepoint.op())
        }
        _ => Facts::default(),
    }
}

/// What one entry of `arg_attrs` or `res_attrs` says.
fn stated(list: Option<Attribute>, position: usize) -> Facts {
    let Some(attributes) = list.and_then(|list| list.elements().nth(position)) else {
        return Facts::default();
    };
    let alignment = attributes.get(attr::ALIGN).and_then(Attribute::as_integer);
    let aligned = Facts::aligned_like(alignment.filter(|&bytes| bytes > 0).unwrap_or(1) as u64);
    if attributes.get(attr::NONNULL).is_some() { aligned.and(Fact::NonNull) } else { aligned }
}

/// What a `gc.ssa_copy` of a condition, under that condition's own predicate, is known to be.
pub fn of_copied_condition(copy: Op) -> Option<Fact> {
    let fact = if copy.inherent(attr::OUTCOME)?.as_bool()? { Fact::True } else { Fact::False };
    (uncopied(copy.operand(0)) == uncopied(copy.operand(1))).then_some(fact)
}
