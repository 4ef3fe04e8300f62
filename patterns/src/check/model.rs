//! A heap of three small objects and one constant, small enough to try every case on.
//!
//! A token is one way for a collection to rearrange it, and
//! `relocate(t, b, d) = d + (move_t(b) - b)`. The model shares no code with the engine.

use std::fmt;

use crate::{
    facts::{Fact, Promises, Property},
    rule::Pattern,
    term::{Operator, Sort},
};

const OBJECT_SIZE: i64 = 8;
const OBJECTS: [i64; 3] = [16, 32, 48];
const CONSTANT: i64 = 80;
/// Where each collection moves the three objects. The last moves them to fresh memory.
const COLLECTIONS: [[i64; 3]; 4] = [[16, 32, 48], [32, 48, 16], [32, 16, 48], [100, 116, 132]];
/// Where null and the constant go under a strategy that does not promise that they stay.
const MOVED_NULL: i64 = 200;
const MOVED_CONSTANT: i64 = 216;
/// The alignment of all those addresses.
pub const OBJECT_ALIGNMENT: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// An address, with the base that it is derived from.
    Pointer {
        address: i64,
        base: i64,
    },
    Undef,
    Poison,
    /// What a collector makes of undef or poison, if it does not let them be.
    Garbage,
    Token(usize),
    Bytes {
        count: i64,
        in_bounds: bool,
    },
    Boolean(bool),
    Type,
}

/// Why a term has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undefined {
    /// A relocate's base is not the base of its derived pointer. No valid program has that.
    WrongBase,
    /// The program breaks a promise of its own or of its strategy.
    BrokenPromise,
}

impl Value {
    /// Every value of a sort.
    pub fn all(sort: Sort) -> Vec<Self> {
        match sort {
            Sort::Reference => {
                // Misaligned, interior, exterior, in the next object, and far enough back to be
                // null.
                let offsets = [0, 2, 4, 12, 16, -16];
                let pointers = [0, OBJECTS[0], OBJECTS[1], CONSTANT].into_iter().flat_map(|base| {
                    offsets.map(|offset| Self::Pointer { address: base + offset, base })
                });
                pointers.chain([Self::Undef, Self::Poison]).collect()
            }
            Sort::Token => (0..COLLECTIONS.len()).map(Self::Token).collect(),
            Sort::Bytes => [0, 2, 4, -4, 16, -16]
                .into_iter()
                .flat_map(|count| [false, true].map(|in_bounds| Self::Bytes { count, in_bounds }))
                .collect(),
            Sort::Boolean => vec![Self::Boolean(false), Self::Boolean(true)],
            Sort::Type => vec![Self::Type],
        }
    }

    /// Whether a program can tell no difference between the two.
    pub fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Pointer { address, .. }, Self::Pointer { address: other, .. }) => {
                address == other
            }
            _ => self == other,
        }
    }

    /// Whether `fact` holds, where `aligned` means a multiple of `alignment`.
    pub fn has(self, fact: Fact, alignment: i64) -> bool {
        match (fact, self) {
            (Fact::Undef, Self::Undef) | (Fact::Poison, Self::Poison) => true,
            (Fact::Null, Self::Pointer { address, .. }) => address == 0,
            (Fact::NonNull, Self::Pointer { address, .. }) => address != 0,
            (Fact::Constant, Self::Pointer { base, .. }) => base == CONSTANT,
            (Fact::InBounds, Self::Pointer { address, base }) => {
                base != 0 && (0..=OBJECT_SIZE).contains(&address.wrapping_sub(base))
            }
            // Even at the function's entry, before anything has moved.
            (Fact::Dereferenceable, Self::Pointer { address, .. }) => {
                OBJECTS.iter().any(|&start| (start..start + OBJECT_SIZE).contains(&address))
            }
            (Fact::Aligned, Self::Pointer { address: count, .. } | Self::Bytes { count, .. }) => {
                count % alignment == 0
            }
            (Fact::InBounds, Self::Bytes { in_bounds, .. }) => in_bounds,
            (Fact::Zero, Self::Bytes { count, .. }) => count == 0,
            (Fact::Fixed, Self::Bytes { .. }) => true,
            (Fact::True | Fact::False, Self::Boolean(value)) => value == (fact == Fact::True),
            _ => false,
        }
    }
}

/// The value of `pattern` for the given values of its variables.
pub fn evaluate(
    pattern: &Pattern,
    variables: &[Value],
    promises: Promises,
) -> Result<Value, Undefined> {
    use Value::{Boolean, Bytes, Pointer, Poison, Token, Undef};
    let (operator, patterns) = match pattern {
        Pattern::Variable(variable) => return Ok(variables[*variable]),
        Pattern::Apply(operator, operands) => (*operator, operands),
    };
    let mut operands = [Value::Type; 3];
    for (operand, pattern) in operands.iter_mut().zip(patterns) {
        *operand = evaluate(pattern, variables, promises)?;
    }
    Ok(match (operator, operands) {
        (Operator::Null(_), _) => Pointer { address: 0, base: 0 },
        (Operator::Undef(_), _) => Undef,
        (Operator::Poison(_), _) => Poison,
        (Operator::Boolean(value), _) => Boolean(value),
        (Operator::Bytes(count, in_bounds), _) => Bytes { count, in_bounds },
        (Operator::Relocate, [Token(token), base, derived]) => {
            relocate(token, base, derived, promises)?
        }
        (Operator::Select, [Boolean(first), a, b]) => {
            if first {
                a
            } else {
                b
            }
        }
        (Operator::IsNull, [Pointer { address, .. }, ..]) => Boolean(address == 0),
        (Operator::Equal, [a @ Pointer { .. }, b @ Pointer { .. }, _]) => Boolean(a.is_same(b)),
        (Operator::Equal, [Poison, ..] | [_, Poison, _]) => Poison,
        (Operator::Equal, _) => Undef,
        (
            Operator::Add,
            [Bytes { count: a, in_bounds: first }, Bytes { count: b, in_bounds: second }, _],
        ) => Bytes { count: a.wrapping_add(b), in_bounds: first && second },
        (Operator::Offset, [from @ Pointer { address, base }, Bytes { count, in_bounds }, _]) => {
            let to = Pointer { address: address.wrapping_add(count), base };
            if in_bounds && !(from.has(Fact::InBounds, 1) && to.has(Fact::InBounds, 1)) {
                return Err(Undefined::BrokenPromise);
            }
            to
        }
        // Casts and copies keep the address, and all else keeps what is not defined.
        (_, [first, ..]) => first,
    })
}

fn relocate(
    token: usize,
    base: Value,
    derived: Value,
    promises: Promises,
) -> Result<Value, Undefined> {
    let destination = |start: i64| match OBJECTS.iter().position(|&object| object == start) {
        Some(object) => COLLECTIONS[token][object],
        None if start == 0 && token != 0 && !promises.has(Property::NullSurvives) => MOVED_NULL,
        None if start == CONSTANT && token != 0 && !promises.has(Property::ConstantsStay) => {
            MOVED_CONSTANT
        }
        None => start,
    };
    if matches!(base, Value::Pointer { address, base } if address != base) {
        return Err(Undefined::WrongBase);
    }
    let Value::Pointer { address, base: owner } = derived else {
        // A collector that is handed garbage gives some address back, unless its base stays.
        let stays = matches!(base, Value::Pointer { base, .. } if destination(base) == base);
        return Ok(if stays || promises.has(Property::UndefSurvives) {
            derived
        } else {
            Value::Garbage
        });
    };
    if base != (Value::Pointer { address: owner, base: owner }) {
        return Err(Undefined::WrongBase);
    }
    let moved = destination(owner);
    let result = address.wrapping_add(moved - owner);
    if owner != 0 && (address == 0 || result == 0) && promises.has(Property::NullIsNeverDerived) {
        return Err(Undefined::BrokenPromise);
    }
    Ok(Value::Pointer { address: result, base: moved })
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Pointer { address: 0, base: 0 } => write!(formatter, "null"),
            Self::Pointer { address, base } if address == base => {
                write!(formatter, "the base {base}")
            }
            Self::Pointer { address, base } => write!(formatter, "{address}, derived from {base}"),
            Self::Undef => write!(formatter, "undef"),
            Self::Poison => write!(formatter, "poison"),
            Self::Garbage => write!(formatter, "whatever the collector makes of it"),
            Self::Token(token) => {
                write!(formatter, "a collection that moves {OBJECTS:?} to {:?}", COLLECTIONS[token])
            }
            Self::Bytes { count, in_bounds: true } => write!(formatter, "{count} bytes, in bounds"),
            Self::Bytes { count, .. } => write!(formatter, "{count} bytes"),
            Self::Boolean(value) => write!(formatter, "{value}"),
            Self::Type => write!(formatter, "any type"),
        }
    }
}
