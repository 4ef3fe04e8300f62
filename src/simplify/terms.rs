//! What the rules take an op for, in the gc dialect's spelling and in LLVM's.

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Attribute, GepFlags, Op},
};
use gc_mlir_patterns::{
    facts::{Fact, Facts},
    term::{Operator, TypeId},
};

use super::types::derived_from;
use crate::{
    ir::{DYNAMIC, Equality, Kind, constant_integer},
    program::Program,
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
pub fn of_reference<'c>(
    program: &Program<'c>,
    op: Op<'c>,
    kind: Kind,
    ty: TypeId,
) -> Option<Shape> {
    let from = || op.operand(0).ty();
    Some(match kind {
        Kind::Null => Shape::Plain(Operator::Null(ty)),
        Kind::Undefined if op.is("llvm.mlir.undef") => Shape::Plain(Operator::Undef(ty)),
        Kind::Undefined => Shape::Plain(Operator::Poison(ty)),
        Kind::Cast => match op.name().as_str() {
            "gc.bitcast" | "llvm.bitcast" if from().is_gc_operand() => Shape::Plain(Operator::Cast),
            "llvm.intr.ssa.copy" => Shape::Copy(None),
            "gc.ssa_copy" => {
                let is_null = op.inherent("is_null").and_then(Attribute::as_bool);
                Shape::Copy(is_null.map(|is| if is { Fact::Null } else { Fact::NonNull }))
            }
            _ => return None,
        },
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
            let (offset, _) = program.layout(layout).fields[field];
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
    let mut indices =
        op.inherent("rawConstantIndices").into_iter().flat_map(Attribute::i32_elements);
    let element = op.inherent("elem_type").and_then(Attribute::as_type);
    // The size of any other type depends on the data layout.
    let bits = element.and_then(|ty| ty.integer_width().or(ty.float_width()));
    let stride = bits.filter(|bits| [8, 16, 32, 64].contains(bits)).map(|bits| i64::from(bits / 8));
    let count = match (indices.next(), stride) {
        (Some(DYNAMIC), Some(stride)) => {
            constant_integer(op.operand(1)).and_then(|index| index.checked_mul(stride))
        }
        (Some(index), Some(stride)) => Some(i64::from(index) * stride),
        (first, _) => first.into_iter().chain(indices).all(|index| index == 0).then_some(0),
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
