//! The value of a term that names ops, for given values of its variables.

use std::fmt;

use smallvec::SmallVec;

use crate::ops::{
    Integer, Meaning, OpTerm, Outcome, Shape, Term, Text,
    heap::{self, Thing},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datum {
    Integer(Integer),
    Poison(u32),
    Heap(Thing),
    /// An integer type.
    Width(u32),
    Predicate(i64),
}

impl Datum {
    pub fn width(self) -> Option<u32> {
        match self {
            Self::Integer(Integer { width, .. }) | Self::Poison(width) => Some(width),
            _ => None,
        }
    }
}

impl From<Thing> for Datum {
    fn from(thing: Thing) -> Self {
        match thing {
            Thing::Truth(truth) => Self::Integer(Integer::wrap(truth.into(), 1)),
            thing => Self::Heap(thing),
        }
    }
}

/// Why a term has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// No program has it with such types, or the engine would not build it.
    Impossible,
    /// It may trap.
    Undefined,
    /// The model does not know.
    Unknown,
}

pub struct Case<'a> {
    pub variables: &'a [Datum],
    /// The width that stands for each one that the rule spells.
    pub widths: &'a [(u32, u32)],
}

pub fn width_in(ty: &str) -> Option<u32> {
    let width = if ty == "index" { 64 } else { ty.strip_prefix('i')?.parse().ok()? };
    (1..=64).contains(&width).then_some(width)
}

impl Case<'_> {
    pub fn width(&self, ty: &Text) -> Result<u32, Lack> {
        match ty {
            Text::Literal(ty) => {
                let width = width_in(ty).ok_or(Lack::Unknown)?;
                Ok(self.widths.iter().find(|it| it.0 == width).map_or(width, |it| it.1))
            }
            &Text::Variable(variable) => match self.variables[variable] {
                Datum::Width(width) => Ok(width),
                _ => Err(Lack::Unknown),
            },
        }
    }

    /// `wanted` is the width of its place.
    pub fn evaluate(&self, term: &Term, wanted: Option<u32>) -> Result<Datum, Lack> {
        match term {
            &Term::Variable(variable) => Ok(self.variables[variable]),
            Term::Integer(number, ty) => {
                let width = ty.as_ref().map_or(wanted.ok_or(Lack::Unknown), |ty| self.width(ty))?;
                Integer::exactly(*number, width).map(Datum::Integer).ok_or(Lack::Impossible)
            }
            Term::Null => Ok(Thing::Null.into()),
            Term::Attribute(text) => self.attribute(text),
            Term::Lookup(lookup, arguments) => {
                let things = self.things(arguments.iter().map(|it| self.evaluate(it, None)))?;
                heap::look_up(*lookup, &things).map(Datum::from).ok_or(Lack::Impossible)
            }
            Term::Op(op) => self.evaluate_op(op, wanted),
        }
    }

    fn attribute(&self, text: &Text) -> Result<Datum, Lack> {
        match text {
            &Text::Variable(variable) => Ok(self.variables[variable]),
            Text::Literal(text) => text.parse().map(Datum::Predicate).map_err(|_| Lack::Unknown),
        }
    }

    fn things(&self, data: impl Iterator<Item = Result<Datum, Lack>>) -> Result<Vec<Thing>, Lack> {
        let thing = |datum| match datum? {
            Datum::Heap(Thing::Content(..) | Thing::Garbage) => Err(Lack::Unknown),
            Datum::Heap(thing) => Ok(thing),
            _ => Err(Lack::Unknown),
        };
        data.map(thing).collect()
    }

    pub fn evaluate_op(&self, op: &OpTerm, wanted: Option<u32>) -> Result<Datum, Lack> {
        let meaning = op.meaning.ok_or(Lack::Unknown)?;
        let attribute =
            |name| op.attribute(name).map_or(Err(Lack::Unknown), |it| self.attribute(it));
        if let Shape::Heap(references, attributes, compute) = meaning.shape {
            if (op.operands.len(), op.attributes.len()) != (references, attributes.len()) {
                return Err(Lack::Unknown);
            }
            let operands = op.operands.iter().map(|it| self.evaluate(it, None));
            let things =
                self.things(operands.chain(attributes.iter().map(|it| attribute(it.0))))?;
            return compute(&things).map(Datum::from).ok_or(Lack::Undefined);
        }
        let predicate = match (meaning.shape, op.attributes.len(), attribute(Meaning::PREDICATE)) {
            (Shape::Compare, 1, Ok(Datum::Predicate(number))) => Some(number),
            (Shape::Compare, ..) | (_, 1.., _) => return Err(Lack::Unknown),
            _ => None,
        };
        let own = op.ty.as_ref().map(|ty| self.width(ty)).transpose()?.or(wanted);
        let conditions = usize::from(matches!(meaning.shape, Shape::Select));
        let keeps_width = !meaning.changes_width() && predicate.is_none();
        let (mut inputs, mut shared): (SmallVec<[_; 3]>, _) =
            (op.operands.iter().map(|_| Datum::Poison(0)).collect(), None);
        for untyped in [false, true] {
            for (at, term) in
                op.operands.iter().enumerate().filter(|it| it.1.is_untyped() == untyped)
            {
                let place =
                    if at < conditions { Some(1) } else { shared.or(own.filter(|_| keeps_width)) };
                inputs[at] = self.evaluate(term, place)?;
                let width = inputs[at].width().ok_or(Lack::Unknown)?;
                shared = shared.or((at >= conditions).then_some(width));
            }
        }
        let width = match predicate {
            Some(_) => 1,
            None if keeps_width && op.ty.is_none() => shared.ok_or(Lack::Unknown)?,
            None => own.ok_or(Lack::Unknown)?,
        };
        compute(meaning, &inputs, predicate, width)
    }
}

/// Poison spreads, except from what a select does not choose, and a division by it may trap.
fn compute(
    meaning: &Meaning,
    inputs: &[Datum],
    predicate: Option<i64>,
    width: u32,
) -> Result<Datum, Lack> {
    // Poison may be any number, and these are the two that can trap.
    let with = |poison: fn(u32) -> i128| {
        let integer = |&datum: &Datum| match datum {
            Datum::Poison(width) => Integer::wrap(poison(width), width),
            Datum::Integer(integer) => integer,
            _ => unreachable!("it has a width"),
        };
        let inputs: SmallVec<[_; 3]> = inputs.iter().map(integer).collect();
        meaning.compute(&inputs, predicate, width).ok_or(Lack::Impossible)
    };
    let has_poison = inputs.iter().any(|it| matches!(it, Datum::Poison(_)));
    match (with(|_| 0)?, meaning.shape, inputs[0]) {
        (_, Shape::Select, Datum::Integer(first)) => {
            Ok(inputs[if first.signed != 0 { 1 } else { 2 }])
        }
        (Outcome::Undefined, ..) => Err(Lack::Undefined),
        (Outcome::Bits(bits), ..) if !has_poison => Ok(Datum::Integer(Integer::wrap(bits, width))),
        _ if with(|width| 1 << (width - 1))? == Outcome::Undefined => Err(Lack::Undefined),
        _ => Ok(Datum::Poison(width)),
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Integer(Integer { signed, width: 1 }) => write!(formatter, "{}", signed != 0),
            Self::Integer(Integer { signed, width }) => write!(formatter, "{signed} : i{width}"),
            Self::Poison(width) => write!(formatter, "poison : i{width}"),
            Self::Heap(thing) => thing.fmt(formatter),
            Self::Width(width) => write!(formatter, "i{width}"),
            Self::Predicate(number) => write!(formatter, "predicate {number}"),
        }
    }
}
