//! What the outcome of a condition tells about values.

use gc_mlir_dialects::ir::{Attribute, Op, Value};
use smallvec::SmallVec;

use crate::model::{Equality, Kind, Meaning, implied, is_literal, made_by};

/// No more parts of one condition are looked at, which keeps the pass linear.
const MOST_PARTS: usize = 8;

/// Wherever this holds, `condition` has the value `outcome`, and that says something about `value`.
#[derive(Clone, Copy)]
pub struct Premise<'c> {
    pub value: Value<'c>,
    pub condition: Value<'c>,
    pub outcome: Attribute<'c>,
    pub is_null: Option<bool>,
}

pub type Premises<'c> = SmallVec<[Premise<'c>; 4]>;

/// What holds on the way to the successor or into the region of `op` that has this position.
/// `original` undoes the renaming so far.
pub fn on_arm<'c>(
    op: Op<'c>,
    arm: usize,
    original: impl Fn(Value<'c>) -> Value<'c>,
) -> Premises<'c> {
    if matches!(op.kind(), Kind::Branch | Kind::If) {
        return given(op.operand(0), arm == 0, original);
    }
    let case = op.case_value(arm).map(|outcome| {
        let selector = original(op.operand(0));
        Premise { value: selector, condition: selector, outcome, is_null: None }
    });
    case.into_iter().filter(|predicate| !is_literal(predicate.value)).collect()
}

/// What holds if `condition` is `holds`.
pub fn given<'c>(
    condition: Value<'c>,
    holds: bool,
    original: impl Fn(Value<'c>) -> Value<'c>,
) -> Premises<'c> {
    let mut predicates = Premises::new();
    for (condition, holds) in implied((condition, holds), &original, MOST_PARTS) {
        let outcome = condition.ty().context().integer(1, holds.into());
        let about = |value, is_null| Premise { value, condition, outcome, is_null };
        predicates.push(about(condition, None));
        let Some(op) = condition.defining_op() else {
            continue;
        };
        if let Some((pointer, is_null)) = null_test(op, holds) {
            predicates.push(about(original(pointer), Some(is_null)));
        } else if matches!(op.kind(), Kind::Compare | Kind::OtherComparison | Kind::Equal)
            && op.operand(0) != op.operand(1)
        {
            predicates.extend(op.operands().map(|operand| about(original(operand), None)));
        }
    }
    predicates.retain(|predicate| !is_literal(predicate.value));
    predicates
}

/// The pointer that `op` compares with null, and whether it is null if the result is `holds`.
fn null_test(op: Op<'_>, holds: bool) -> Option<(Value<'_>, bool)> {
    let Equality { left, right, negated } = Equality::of(op)?;
    let is_null = |value| made_by(value, Kind::Null).is_some();
    let pointer = if right.is_none_or(is_null) { left } else { right.filter(|_| is_null(left))? };
    Some((pointer, holds != negated))
}
