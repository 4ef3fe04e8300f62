//! Reads integer arithmetic, in the spelling of `arith` and of `llvm`.

use gc_mlir_dialects::ir::{Op, Type, Value};

use crate::model::{Kind, Meaning, Predicate, Sign, slot_type, uncopied};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide(Sign),
    Remainder(Sign),
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight(Sign),
    Minimum(Sign),
    Maximum(Sign),
}

/// How a value of at most 64 bits is computed.
#[derive(Clone, Copy)]
pub enum Term<'c> {
    /// It is sign-extended.
    Constant(i128),
    Binary(Operator, Value<'c>, Value<'c>),
    /// An extension or a truncation.
    Resize(Sign, Value<'c>),
    Compare(Predicate, Value<'c>, Value<'c>),
    Select([Value<'c>; 3]),
    Opaque,
}

/// The bits of an integer or a pointer, if there are from 1 to 64.
pub fn width_of(value: Value) -> Option<u32> {
    let of_pointer = |ty: Type| ty.address_space().filter(|&space| space <= 1).map(|_| 64);
    let width = value.ty().integer_width().or_else(|| of_pointer(value.ty()));
    width.filter(|width| (1..=64).contains(width))
}

pub fn constant(value: Value) -> Option<i128> {
    match Term::of(value) {
        Term::Constant(number) => Some(number),
        _ => None,
    }
}

impl<'c> Term<'c> {
    /// All values in the term have a [`width_of`].
    pub fn of(value: Value<'c>) -> Self {
        let is_narrow = |value| width_of(value).is_some();
        let op = value.defining_op().filter(|op| op.operand_count() <= 3 && is_narrow(value));
        op.filter(|op| op.operands().all(is_narrow)).and_then(Self::made_by).unwrap_or(Self::Opaque)
    }

    fn made_by(op: Op<'c>) -> Option<Self> {
        let operand = |position| uncopied(op.operand(position));
        let sum = || Self::Binary(Operator::Add, operand(0), operand(1));
        Some(match op.kind() {
            Kind::Constant => Self::Constant(op.number("value")?.into()),
            Kind::Compare => {
                Self::Compare(Predicate::numbered(op.number("predicate")?)?, operand(0), operand(1))
            }
            Kind::Select => Self::Select([0, 1, 2].map(operand)),
            Kind::Extend(sign) => Self::Resize(sign, operand(0)),
            Kind::Truncate => Self::Resize(Sign::Signed, operand(0)),
            Kind::Offset if adds_bytes(op) => sum(),
            Kind::Binary(Operator::Or) if op.has("isDisjoint") => sum(),
            Kind::Binary(operator) => Self::Binary(operator, operand(0), operand(1)),
            _ => return None,
        })
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'c>> {
        let operands = match self {
            Self::Constant(_) | Self::Opaque => [None; 3],
            Self::Resize(_, value) => [Some(value), None, None],
            Self::Binary(_, left, right) | Self::Compare(_, left, right) => {
                [Some(left), Some(right), None]
            }
            Self::Select(values) => values.map(Some),
        };
        operands.into_iter().flatten()
    }
}

fn adds_bytes(address: Op) -> bool {
    let element = slot_type(address).and_then(Type::integer_width);
    address.operand_count() == 2 && element == Some(8) && width_of(address.operand(1)) == Some(64)
}

impl Operator {
    /// None where the result is undefined. Only the low `width` bits count, of all three.
    pub fn apply(self, width: u32, left: i128, right: i128) -> Option<i128> {
        let both = |sign: Sign| (sign.read(width, left), sign.read(width, right));
        let (x, y) = both(Sign::Signed);
        let shift = u32::try_from(both(Sign::Unsigned).1).ok().filter(|&shift| shift < width);
        match self {
            Self::Add => Some(x + y),
            Self::Subtract => Some(x - y),
            Self::Multiply => Some(x * y),
            Self::Divide(sign) => both(sign).0.checked_div(both(sign).1),
            Self::Remainder(sign) => both(sign).0.checked_rem(both(sign).1),
            Self::And => Some(x & y),
            Self::Or => Some(x | y),
            Self::Xor => Some(x ^ y),
            Self::ShiftLeft => Some(x << shift?),
            Self::ShiftRight(sign) => Some(both(sign).0 >> shift?),
            Self::Minimum(sign) => Some(both(sign).0.min(both(sign).1)),
            Self::Maximum(sign) => Some(both(sign).0.max(both(sign).1)),
        }
    }
}

/// A value as another plus a constant.
#[derive(Clone, Copy)]
pub struct Offset<'c> {
    pub base: Value<'c>,
    pub amount: i128,
    /// For each [`Sign`], whether the sum is poison if it wraps around.
    pub never_wraps: [bool; 2],
}

impl<'c> Offset<'c> {
    /// Takes off a few constants, or none.
    pub fn of(value: Value<'c>) -> Self {
        const MOST_STEPS: usize = 16;
        let mut offset = Self { base: value, amount: 0, never_wraps: [true; 2] };
        for _ in 0..MOST_STEPS {
            let Term::Binary(operator, left, right) = Term::of(offset.base) else { break };
            let (base, number, direction) = match (operator, constant(left), constant(right)) {
                (Operator::Add, _, Some(number)) => (left, number, 1),
                (Operator::Add, Some(number), _) => (right, number, 1),
                (Operator::Subtract, _, Some(number)) => (left, number, -1),
                _ => break,
            };
            let flags = offset.base.defining_op().expect("it is a sum").no_wrap_flags();
            offset.never_wraps[Sign::Signed as usize] &= flags.nsw;
            offset.never_wraps[Sign::Unsigned as usize] &= flags.nuw && number >= 0;
            offset.amount += direction * number;
            offset.base = base;
        }
        offset
    }
}

/// Limits how much of a term one question looks at, and with that the depth of recursion.
pub struct Fuel(pub u32);

impl Fuel {
    pub const FULL: u32 = 64;

    pub fn new() -> Self {
        Self(Self::FULL)
    }

    /// The term of `value`. When the fuel is spent it is opaque, unless it is a constant: a cap
    /// holds however long the term beside it is.
    pub fn look_at<'c>(&mut self, value: Value<'c>) -> Term<'c> {
        if self.burn() {
            Term::of(value)
        } else {
            constant(value).map_or(Term::Opaque, Term::Constant)
        }
    }

    pub fn burn(&mut self) -> bool {
        self.0.checked_sub(1).map(|left| self.0 = left).is_some()
    }
}

/// How an `scf.for` counts.
pub struct Counting<'c> {
    pub lower: Value<'c>,
    pub upper: Value<'c>,
    pub step: Value<'c>,
    /// That of its comparison.
    pub sign: Sign,
}

impl<'c> Counting<'c> {
    pub fn of(looping: Op<'c>) -> Option<Self> {
        let [lower, upper, step] =
            (looping.kind() == Kind::For).then(|| [0, 1, 2].map(|at| looping.operand(at)))?;
        let sign = if looping.has("unsignedCmp") { Sign::Unsigned } else { Sign::Signed };
        Some(Self { lower, upper, step, sign })
    }
}

/// Promises that a sum in `arith` does not overflow as a signed number.
pub fn promise_no_signed_wrap(sum: Op) {
    sum.set_attribute("overflowFlags", sum.context().parse_attribute("#arith.overflow<nsw>"));
}
