//! What ops compute. The checker tries rules on this, and the engine computes constants with it.
//!
//! To give an op a meaning, add a row to [`MEANINGS`].

use super::{
    Lookup,
    heap::{self, Sort, Thing},
};

/// An integer of up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// Its value, sign-extended.
    pub signed: i64,
    pub width: u32,
}

impl Integer {
    /// The low bits of `bits`.
    pub fn wrap(bits: i128, width: u32) -> Self {
        Self { signed: (bits as i64) << (64 - width) >> (64 - width), width }
    }

    /// `number`, if it has `width` bits as a signed or as an unsigned one.
    pub fn exactly(number: i64, width: u32) -> Option<Self> {
        let integer = (1..=64).contains(&width).then(|| Self::wrap(number.into(), width))?;
        [integer.s(), integer.u()].contains(&number.into()).then_some(integer)
    }

    fn s(self) -> i128 {
        self.signed.into()
    }

    fn u(self) -> i128 {
        (self.signed as u64 & (u64::MAX >> (64 - self.width))).into()
    }
}

/// What an op on integers gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The low bits of this.
    Bits(i128),
    Poison,
    /// The program may trap.
    Undefined,
}

use Outcome::{Bits, Poison, Undefined};

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Unary(fn(Integer) -> i128),
    /// Both operands have the type of the result.
    Binary(fn(Integer, Integer) -> Outcome),
    /// It has a `predicate`.
    Compare,
    Select,
    Extend(fn(Integer) -> i128),
    Truncate,
    /// It takes so many references, and then these attributes. Without a result, it may trap.
    Heap(usize, &'static [(&'static str, Sort)], fn(&[Thing]) -> Option<Thing>),
}

#[derive(Debug)]
pub struct Meaning {
    names: &'static [&'static str],
    pub shape: Shape,
}

type Comparison = fn(Integer, Integer) -> bool;

/// By their numbers, which `arith` and `llvm` agree on.
const PREDICATES: [(&str, Comparison); 10] = [
    ("eq", |a, b| a == b),
    ("ne", |a, b| a != b),
    ("slt", |a, b| a.s() < b.s()),
    ("sle", |a, b| a.s() <= b.s()),
    ("sgt", |a, b| a.s() > b.s()),
    ("sge", |a, b| a.s() >= b.s()),
    ("ult", |a, b| a.u() < b.u()),
    ("ule", |a, b| a.u() <= b.u()),
    ("ugt", |a, b| a.u() > b.u()),
    ("uge", |a, b| a.u() >= b.u()),
];

fn shift(amount: Integer, shift: impl Fn(u32) -> i128) -> Outcome {
    if amount.u() < amount.width.into() { Bits(shift(amount.u() as u32)) } else { Poison }
}

fn signed_division(a: Integer, b: Integer, divide: fn(i128, i128) -> Option<i128>) -> Outcome {
    let overflows = b.s() == -1 && a.s() == -1 << (a.width - 1);
    divide(a.s(), b.s()).filter(|_| !overflows).map_or(Undefined, Bits)
}

const LAYOUT: (&str, Sort) = ("layout", Sort::Layout);

#[rustfmt::skip]
static MEANINGS: &[Meaning] = {
    use Shape::*;
    const fn op(names: &'static [&'static str], shape: Shape) -> Meaning { Meaning { names, shape } }
    &[
    op(&["arith.addi", "llvm.add"], Binary(|a, b| Bits(a.s() + b.s()))),
    op(&["arith.subi", "llvm.sub"], Binary(|a, b| Bits(a.s() - b.s()))),
    op(&["arith.muli", "llvm.mul"], Binary(|a, b| Bits(a.s() * b.s()))),
    op(&["arith.divsi", "llvm.sdiv"], Binary(|a, b| signed_division(a, b, i128::checked_div))),
    op(&["arith.remsi", "llvm.srem"], Binary(|a, b| signed_division(a, b, i128::checked_rem))),
    op(&["arith.divui", "llvm.udiv"], Binary(|a, b| a.u().checked_div(b.u()).map_or(Undefined, Bits))),
    op(&["arith.remui", "llvm.urem"], Binary(|a, b| a.u().checked_rem(b.u()).map_or(Undefined, Bits))),
    op(&["arith.andi", "llvm.and"], Binary(|a, b| Bits(a.s() & b.s()))),
    op(&["arith.ori", "llvm.or"], Binary(|a, b| Bits(a.s() | b.s()))),
    op(&["arith.xori", "llvm.xor"], Binary(|a, b| Bits(a.s() ^ b.s()))),
    op(&["arith.shli", "llvm.shl"], Binary(|a, b| shift(b, |by| a.s() << by))),
    op(&["arith.shrsi", "llvm.ashr"], Binary(|a, b| shift(b, |by| a.s() >> by))),
    op(&["arith.shrui", "llvm.lshr"], Binary(|a, b| shift(b, |by| a.u() >> by))),
    op(&["arith.minsi", "llvm.intr.smin"], Binary(|a, b| Bits(a.s().min(b.s())))),
    op(&["arith.maxsi", "llvm.intr.smax"], Binary(|a, b| Bits(a.s().max(b.s())))),
    op(&["arith.minui", "llvm.intr.umin"], Binary(|a, b| Bits(a.u().min(b.u())))),
    op(&["arith.maxui", "llvm.intr.umax"], Binary(|a, b| Bits(a.u().max(b.u())))),
    op(&["math.absi"], Unary(|a| a.s().abs())),
    op(&["math.ctpop", "llvm.intr.ctpop"], Unary(|a| a.u().count_ones().into())),
    op(&["math.cttz"], Unary(|a| a.u().trailing_zeros().min(a.width).into())),
    op(&["math.ctlz"], Unary(|a| (a.u().leading_zeros() + a.width - 128).into())),
    op(&["arith.cmpi", "llvm.icmp"], Compare),
    op(&["arith.select", "llvm.select"], Select),
    op(&["arith.extsi", "llvm.sext"], Extend(Integer::s)),
    op(&["arith.extui", "llvm.zext"], Extend(Integer::u)),
    op(&["arith.trunci", "llvm.trunc"], Truncate),

    op(&["gc.is_null"], Heap(1, &[], |it| Some(Thing::Truth(it[0] == Thing::Null)))),
    op(&["gc.equal"], Heap(2, &[], |it| Some(Thing::Truth(it[0] == it[1])))),
    op(&["gc.is_integer"], Heap(1, &[], |it| Some(Thing::Truth(it[0] == Thing::SmallInteger)))),
    op(&["gc.is_instance"], Heap(1, &[LAYOUT], heap::is_instance)),
    op(&["gc.length"], Heap(1, &[LAYOUT], |it| heap::read(Lookup::Length, it))),
    op(&["gc.layout_data"], Heap(1, &[LAYOUT], |it| heap::read(Lookup::Data, it))),
    op(&["gc.load"], Heap(1, &[LAYOUT, ("field", Sort::Field)], |it| heap::read(Lookup::Field, it))),
    ]
};

impl Meaning {
    pub const PREDICATE: &str = "predicate";

    pub fn of(name: &str) -> Option<&'static Self> {
        MEANINGS.iter().find(|meaning| meaning.names.contains(&name))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        MEANINGS.iter().flat_map(|meaning| meaning.names).copied()
    }

    /// The number that an attribute has a word for.
    pub fn number_for(&self, attribute: &str, word: &str) -> Option<usize> {
        let has_words = matches!(self.shape, Shape::Compare) && attribute == Self::PREDICATE;
        PREDICATES.iter().position(|it| has_words && it.0 == word)
    }

    /// That of an op on integers. One on the heap may have others, in forms that have no meaning here.
    pub fn operand_count(&self) -> Option<usize> {
        match self.shape {
            Shape::Unary(_) | Shape::Extend(_) | Shape::Truncate => Some(1),
            Shape::Binary(_) | Shape::Compare => Some(2),
            Shape::Select => Some(3),
            Shape::Heap(..) => None,
        }
    }

    pub fn changes_width(&self) -> bool {
        matches!(self.shape, Shape::Extend(_) | Shape::Truncate)
    }

    /// Whether it gives a Boolean, whatever it takes.
    pub fn is_test(&self) -> bool {
        match self.shape {
            Shape::Heap(references, attributes, compute) => {
                let sorts = attributes.iter().map(|it| it.1);
                let sorts = std::iter::repeat_n(Sort::Reference, references).chain(sorts);
                matches!(
                    compute(&Vec::from_iter(sorts.map(|it| it.all()[0]))),
                    Some(Thing::Truth(_))
                )
            }
            shape => matches!(shape, Shape::Compare),
        }
    }

    /// The result of `width` bits for these integers. There is none if the types do not agree.
    pub fn compute(
        &self,
        inputs: &[Integer],
        predicate: Option<i64>,
        width: u32,
    ) -> Option<Outcome> {
        Some(match (self.shape, inputs) {
            (Shape::Unary(compute), &[a]) if a.width == width => Bits(compute(a)),
            (Shape::Binary(compute), &[a, b]) if [a.width, b.width] == [width; 2] => compute(a, b),
            (Shape::Compare, &[a, b]) if a.width == b.width && width == 1 => {
                Bits(PREDICATES.get(usize::try_from(predicate?).ok()?)?.1(a, b).into())
            }
            (Shape::Select, &[first, a, b])
                if [first.width, a.width, b.width] == [1, width, width] =>
            {
                Bits(if first.signed != 0 { a.s() } else { b.s() })
            }
            (Shape::Extend(extend), &[a]) if a.width < width => Bits(extend(a)),
            (Shape::Truncate, &[a]) if a.width > width => Bits(a.s()),
            _ => return None,
        })
    }
}
