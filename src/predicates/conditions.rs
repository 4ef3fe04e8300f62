//! What the outcome of a condition tells about values.

use gc_mlir_dialects::ir::{Attribute, Op, Value};
use smallvec::{SmallVec, smallvec};

use crate::ir::{Equality, constant_integer};

/// No more parts of one condition are looked at, which keeps the pass linear.
const MOST_PARTS: usize = 8;

/// Wherever this holds, `condition` has the value `outcome`, and that says something about `value`.
#[derive(Clone, Copy)]
pub struct Predicate<'c> {
    pub value: Value<'c>,
    pub condition: Value<'c>,
    pub outcome: Attribute<'c>,
    pub is_null: Option<bool>,
}

pub type Predicates<'c> = SmallVec<[Predicate<'c>; 4]>;

/// What holds on the way to the successor or into the region of `op` that has this position.
/// `original` undoes the renaming so far.
pub fn on_arm<'c>(
    op: Op<'c>,
    arm: usize,
    original: impl Fn(Value<'c>) -> Value<'c>,
) -> Predicates<'c> {
    if matches!(op.name().as_str(), "cf.cond_br" | "llvm.cond_br" | "scf.if") {
        return given(op.operand(0), arm == 0, original);
    }
    let case = op.case_value(arm).map(|outcome| {
        let selector = original(op.operand(0));
        Predicate { value: selector, condition: selector, outcome, is_null: None }
    });
    case.into_iter().filter(|predicate| !is_constant(predicate.value)).collect()
}

/// What holds if `condition` is `holds`.
pub fn given<'c>(
    condition: Value<'c>,
    holds: bool,
    original: impl Fn(Value<'c>) -> Value<'c>,
) -> Predicates<'c> {
    let mut predicates = Predicates::new();
    let mut parts: SmallVec<[_; MOST_PARTS]> = smallvec![(original(condition), holds)];
    let mut next = 0;
    while let Some(&(condition, holds)) = parts.get(next).filter(|_| next < MOST_PARTS) {
        next += 1;
        let outcome = condition.ty().context().integer(1, holds.into());
        let about = |value, is_null| Predicate { value, condition, outcome, is_null };
        predicates.push(about(condition, None));
        let Some(op) = condition.defining_op() else {
            continue;
        };
        for (part, holds) in implied(op, holds) {
            let part = (original(part), holds);
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        if let Some((pointer, is_null)) = null_test(op, holds) {
            predicates.push(about(original(pointer), Some(is_null)));
        } else if is_comparison(op) && op.operand(0) != op.operand(1) {
            predicates.extend(op.operands().map(|operand| about(original(operand), None)));
        }
    }
    predicates.retain(|predicate| !is_constant(predicate.value));
    predicates
}

/// The operands of a logical op whose values follow from its result.
fn implied(op: Op<'_>, holds: bool) -> SmallVec<[(Value<'_>, bool); 2]> {
    let is = |position, value: bool| {
        constant_integer(op.operand(position)).is_some_and(|number| (number != 0) == value)
    };
    let both = |first, second| smallvec![(op.operand(first), holds), (op.operand(second), holds)];
    match (op.name().as_str(), holds) {
        ("arith.andi" | "llvm.and", true) | ("arith.ori" | "llvm.or", false) => both(0, 1),
        ("arith.select" | "llvm.select", true) if is(2, false) => both(0, 1),
        ("arith.select" | "llvm.select", false) if is(1, true) => both(0, 2),
        ("arith.xori" | "llvm.xor", _) if is(1, true) => smallvec![(op.operand(0), !holds)],
        _ => SmallVec::new(),
    }
}

/// The pointer that `op` compares with null, and whether it is null if the result is `holds`.
fn null_test(op: Op<'_>, holds: bool) -> Option<(Value<'_>, bool)> {
    let Equality { left, right, negated } = Equality::of(op)?;
    let is_null = |value: Value| {
        value.defining_op().is_some_and(|op| op.is("gc.null") || op.is("llvm.mlir.zero"))
    };
    let pointer = if right.is_none_or(is_null) { left } else { right.filter(|_| is_null(left))? };
    Some((pointer, holds != negated))
}

fn is_comparison(op: Op) -> bool {
    let names = ["arith.cmpf", "arith.cmpi", "gc.equal", "index.cmp", "llvm.fcmp", "llvm.icmp"];
    names.contains(&op.name().as_str())
}

fn is_constant(value: Value) -> bool {
    value.defining_op().is_some_and(|op| op.traits().constant || op.is("gc.null"))
}
