//! What the rules take an op for, in the gc dialect's spelling and in LLVM's.

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Attribute, GepFlags, Op},
};
use gc_mlir_patterns::{
    facts::{Fact, Facts},
    term::{Operator, TypeId},
};

use crate::model::{
    Cast, Equality, Kind, Meaning, Program, attr, constant_integer, derived_from, indices_of,
    slot_type,
};

pub enum Shape {
    /// The operator, on all the op's operands.
    Plain(Operator),
    Offset(Distance),
    Select,
    /// A comparison, and whether the op gives the opposite.
    Test(Operator, bool),
    /// A `gc.ssa_copy`, and what it says of its reference.
    Copy(Option<Fact>),
}

pub enum Distance {
    /// An [`Operator::Bytes`].
    Fixed(Operator),
    Variable(Facts),
}

/// The shape of an op that gives one reference, of the type `ty`.
pub fn of_reference<'c>(program: &Program<'c>, op: Op<'c>, ty: TypeId) -> Option<Shape> {
    let from = || op.operand(0).ty();
    Some(match op.kind() {
        Kind::Null => Shape::Plain(Operator::Null(ty)),
        Kind::Undef => Shape::Plain(Operator::Undef(ty)),
        Kind::Poison => Shape::Plain(Operator::Poison(ty)),
        Kind::Cast(Cast::Bits) if from().is_gc_operand() => Shape::Plain(Operator::Cast),
        Kind::Cast(Cast::Renamed) => Shape::Copy(None),
        Kind::Cast(Cast::Predicated) => {
            let is_null = op.inherent(attr::IS_NULL).and_then(Attribute::as_bool);
            Shape::Copy(is_null.map(|is| if is { Fact::Null } else { Fact::NonNull }))
        }
        Kind::Offset if op.result().ty() == derived_from(from()) => {
            Shape::Offset(match op.gep_flags() {
                Some(flags) => of_gep(op, flags),
                None => of_place(program, Place::of(op).path),
            })
        }
        Kind::Select => Shape::Select,
        _ => return None,
    })
}

/// The shape of an op that compares references.
pub fn of_test(op: Op) -> Option<Shape> {
    let test = Equality::of(op).filter(|test| test.left.ty().is_gc_operand())?;
    let operator = if test.right.is_some() { Operator::Equal } else { Operator::IsNull };
    Some(Shape::Test(operator, test.negated))
}

fn of_place<'c>(program: &Program<'c>, path: Path<'c>) -> Distance {
    let (start, index, stride) = match path {
        Path::Here => return Distance::Fixed(Operator::Bytes(0, false)),
        Path::Field(layout, field) => {
            let offset = program.layout(layout).fields[field].0;
            return Distance::Fixed(Operator::Bytes(offset.into(), true));
        }
        Path::Bytes(count) => (0, count, 1),
        Path::Element(layout, index) => {
            (program.layout(layout).fixed_size, index, program.layout(layout).element_size())
        }
    };
    match constant_integer(index) {
        Some(index) => {
            let count = index.wrapping_mul(stride.into()).wrapping_add(start.into());
            Distance::Fixed(Operator::Bytes(count, false))
        }
        None => Distance::Variable(Facts::aligned_like((start | stride).into())),
    }
}

fn of_gep(op: Op, flags: GepFlags) -> Distance {
    // The size of any other type depends on the data layout.
    let bits = slot_type(op).and_then(|ty| ty.integer_width().or(ty.float_width()));
    let stride = bits.filter(|bits| [8, 16, 32, 64].contains(bits)).map(|bits| i64::from(bits / 8));
    let count = match stride {
        Some(stride) => indices_of(op).next().flatten().and_then(|index| index.checked_mul(stride)),
        None => indices_of(op).all(|index| index == Some(0)).then_some(0),
    };

    // Equal terms stand in for each other, so a promise that the term cannot hold keeps it apart.
    let in_bounds = matches!(flags, GepFlags::IN_BOUNDS | GepFlags::IN_BOUNDS_FORWARD);
    match (count, flags) {
        (Some(count), GepFlags::NONE | GepFlags::IN_BOUNDS)
        | (Some(count @ 0..), GepFlags::IN_BOUNDS_FORWARD) => {
            Distance::Fixed(Operator::Bytes(count, in_bounds))
        }
        _ => {
            let aligned = Facts::aligned_like(stride.unwrap_or(1) as u64);
            Distance::Variable(if in_bounds { aligned.and(Fact::InBounds) } else { aligned })
        }
    }
}
