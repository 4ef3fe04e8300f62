//! Conditions, and comparisons of references, in both spellings.

use gc_mlir_dialects::ir::{Builder, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::{Build, Cast, Dialect, Kind, Meaning, Operator, Predicate, made_by};

/// A test of whether two addresses are the same.
#[derive(Clone, Copy)]
pub struct Equality<'c> {
    pub left: Value<'c>,
    /// Nothing stands for null.
    pub right: Option<Value<'c>>,
    /// Whether the op gives true if they differ.
    pub negated: bool,
}

impl<'c> Equality<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let negated = match op.kind() {
            Kind::IsNull | Kind::Equal => false,
            Kind::Compare if op.operand(0).ty().address_space().is_some() => {
                match Predicate::numbered(op.number("predicate")?)? {
                    Predicate::Order { .. } => return None,
                    predicate => predicate == Predicate::Unequal,
                }
            }
            _ => return None,
        };
        Some(Self { left: op.operand(0), right: op.operands().nth(1), negated })
    }

    /// Inserts the test, in the spelling of its operands.
    pub fn build(self, builder: Builder<'c>) -> Value<'c> {
        let (ty, boolean) = (self.left.ty(), builder.context().integer_type(1));
        if ty.address_space().is_some() {
            let right = self.right.unwrap_or_else(|| builder.null(ty));
            let predicate = if self.negated { Predicate::Unequal } else { Predicate::Equal };
            return builder.compare(Dialect::Llvm, predicate, [self.left, right]);
        }
        let same = match self.right {
            Some(right) => builder.gc(Kind::Equal, &[self.left, right], boolean),
            None => builder.gc(Kind::IsNull, &[self.left], boolean),
        };
        if self.negated { builder.not(same) } else { same }
    }
}

/// A condition with its value, and then up to `most` in all whose values follow from that through
/// logical ops. `original` undoes any renaming.
pub fn implied<'c>(
    (condition, holds): (Value<'c>, bool),
    original: impl Fn(Value<'c>) -> Value<'c>,
    most: usize,
) -> SmallVec<[(Value<'c>, bool); 4]> {
    let (mut parts, mut next): (SmallVec<[(Value, bool); 4]>, _) =
        (smallvec![(original(condition), holds)], 0);
    while let Some(&(condition, holds)) = parts.get(next) {
        next += 1;
        let Some(op) = condition.defining_op() else { continue };
        let is = |at, value: bool| {
            constant_integer(op.operand(at)).is_some_and(|bit| (bit != 0) == value)
        };
        let (operands, holds): (&[usize], _) = match (op.kind(), holds) {
            (Kind::Binary(Operator::And), true) | (Kind::Binary(Operator::Or), false) => {
                (&[0, 1], holds)
            }
            (Kind::Select, true) if is(2, false) => (&[0, 1], holds),
            (Kind::Select, false) if is(1, true) => (&[0, 2], holds),
            (Kind::Binary(Operator::Xor), _) if is(1, true) => (&[0], !holds),
            _ => continue,
        };
        for part in operands.iter().map(|&at| (original(op.operand(at)), holds)) {
            if parts.len() < most && !parts.contains(&part) {
                parts.push(part);
            }
        }
    }
    parts
}

/// The value that a short chain of `gc.ssa_copy` ops starts from.
pub fn uncopied<'c>(value: Value<'c>) -> Value<'c> {
    const LONGEST_CHAIN: usize = 16;
    let copied =
        |&value: &Value<'c>| Some(made_by(value, Kind::Cast(Cast::Predicated))?.operand(0));
    std::iter::successors(Some(value), copied).take(LONGEST_CHAIN + 1).last().unwrap_or(value)
}

/// The value of an integer constant.
pub fn constant_integer(value: Value) -> Option<i64> {
    made_by(value, Kind::Constant)?.number("value")
}

/// Whether `op` is a `gc.tag`, or what one is lowered to. Setting the low bit is not enough, since
/// another runtime may tag its addresses that way.
pub fn is_small_integer(op: Op) -> bool {
    let with_one = |value, operator| {
        let op = made_by(value, Kind::Binary(operator))?;
        (constant_integer(op.operand(1)) == Some(1)).then(|| op.operand(0))
    };
    let shifted = || with_one(with_one(op.operand(0), Operator::Or)?, Operator::ShiftLeft);
    let kind = op.kind();
    kind == Kind::Tag || (kind == Kind::Cast(Cast::FromInteger) && shifted().is_some())
}
