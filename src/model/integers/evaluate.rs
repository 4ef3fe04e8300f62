//! What a term may come to, given what its operands may be.

use gc_mlir_dialects::ir::Value;

use crate::model::{Interval, Operator, Sign, Term, attr, width_of};

impl<'c> Term<'c> {
    /// What `value`, whose term this is, can be.
    pub fn evaluate(
        self,
        value: Value<'c>,
        mut of: impl FnMut(Value<'c>) -> Option<Interval>,
    ) -> Option<Interval> {
        let width = width_of(value)?;
        Some(match self {
            Self::Constant(number) => Interval::constant(width, number),
            Self::Binary(operator, left, right) => combine(operator, of(left)?, of(right)?),
            Self::Resize(sign, operand) => of(operand)?.resized(width, sign),
            Self::Select([choice, yes, no]) => match (of(yes)?, of(no)?, of(choice)?.as_constant())
            {
                (yes, no, None) => yes.union(no),
                (_, no, Some(0)) => no,
                (yes, ..) => yes,
            },
            Self::Compare(predicate, left, right) => {
                let (left, right) = (of(left)?, of(right)?);
                let [may_fail, may_hold] =
                    [predicate.negated(), predicate].map(|it| it.may_hold(left, right));
                Interval::between(1, (!may_fail).into(), may_hold.into())
            }
            Self::Opaque => promised(value, width).unwrap_or(Interval::full(width)),
        })
    }
}

/// The `!range` of a load or a call, if it is a single one.
fn promised(value: Value, width: u32) -> Option<Interval> {
    let ends = value.defining_op()?.attribute(attr::METADATA)?.get("range")?.elements();
    let [low, end] =
        <[i64; 2]>::try_from(Vec::from_iter(ends.filter_map(|e| e.as_integer()))).ok()?;
    let span = Sign::Unsigned.read(width, i128::from(end) - i128::from(low) - 1);
    Some(Interval::between(width, low.into(), i128::from(low) + span))
}

fn combine(operator: Operator, left: Interval, right: Interval) -> Interval {
    let (width, known) = (left.width, right.as_constant());
    // For an operator that keeps the order of its operands.
    let by_ends = |sign, (low, high): (i128, i128)| {
        let (least, greatest) = left.read(sign);
        let ends = operator.apply(width, least, low).zip(operator.apply(width, greatest, high));
        ends.map(|(low, high)| Interval::between(width, low, high))
    };
    let (_, right_most) = right.read(Sign::Unsigned);
    let range = match (operator, known) {
        (_, Some(y)) if let Some(x) = left.as_constant() => {
            operator.apply(width, x, y).map(|result| Interval::constant(width, result))
        }
        (Operator::Add, _) => Some(left.plus(right)),
        (Operator::Subtract, _) => Some(left.plus(right.times(-1))),
        (Operator::Multiply, Some(factor)) => Some(left.times(factor)),
        (Operator::ShiftLeft, Some(shift @ 0..64)) => Some(left.times(1 << shift)),
        (Operator::ShiftRight(sign) | Operator::Divide(sign), Some(number @ 1..)) => {
            by_ends(sign, (number, number))
        }
        (Operator::Minimum(sign) | Operator::Maximum(sign), _) => by_ends(sign, right.read(sign)),
        (Operator::Remainder(Sign::Unsigned), _) => {
            Some(Interval::between(width, 0, right_most - 1))
        }
        (Operator::And, _) => {
            let (low, high) = left.read(Sign::Unsigned);
            // A mask that keeps all of the value but its low bits rounds it down.
            let rounds_down = |mask: &i128| {
                let kept = (mask >> right.zeros).trailing_ones() + right.zeros;
                high.checked_shr(kept).is_none_or(|lost| lost == 0)
            };
            let range = match known.filter(rounds_down) {
                Some(mask) => Interval::between(width, low & mask, high & mask),
                None => Interval::between(width, 0, high.min(right_most)),
            };
            Some(range.with_zeros(left.zeros.max(right.zeros)))
        }
        _ => None,
    };
    range.unwrap_or(Interval::full(width))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::{super::interval::testing::*, *};

    fn any_operator() -> impl Strategy<Value = Operator> {
        use Operator::*;
        let signed = [Divide, Remainder, ShiftRight, Minimum, Maximum];
        let signed = signed.into_iter().flat_map(|operator| Sign::BOTH.map(operator));
        select(Vec::from_iter(signed.chain([Add, Subtract, Multiply, And, Or, Xor, ShiftLeft])))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(100_000))]

        #[test]
        fn a_result_lies_in_its_range(
            (left, x) in any_member(), (right, y) in any_member(), operator in any_operator(),
        ) {
            if let Some(result) = operator.apply(WIDTH, x, y) {
                prop_assert!(has(combine(operator, left, right), result));
            }
        }
    }
}
