//! Where the references are in a value of an LLVM type, as it lies in memory on x86-64.

use gc_mlir_dialects::ir::{Op, Type, Value};
use hashbrown::HashMap;

use super::strategy::Strategy;
use crate::ir::{DYNAMIC, constant_integer};

const WORD: u64 = 8;
/// No element is described that has a reference behind this many words.
const LONGEST_ELEMENT: u64 = 1 << 16;

/// A type as an array of like elements.
pub struct Words {
    /// How many elements one value of the type has.
    pub count: u64,
    /// The size of an element.
    pub stride: u32,
    /// The words of an element that are references, in order.
    pub references: Vec<u32>,
}

#[derive(Clone)]
struct Shape {
    size: u64,
    alignment: u64,
    /// In bytes.
    references: Vec<u64>,
}

impl Words {
    /// There is none if a reference is not aligned, or if the type is too large or has no fixed size.
    pub fn of<'c>(strategy: &Strategy<'c>, mut ty: Type<'c>) -> Option<Self> {
        let mut count = 1u64;
        while let Some(length) = ty.array_length() {
            (count, ty) = (count.checked_mul(length as u64)?, ty.members()[0]);
        }
        let Shape { size, references, .. } = shape(strategy, ty)?;
        let in_words =
            |bytes: u64| u32::try_from(bytes / WORD).ok().filter(|_| bytes.is_multiple_of(WORD));
        let references = references.into_iter().map(in_words).collect::<Option<_>>()?;
        count.checked_mul(size).filter(|&bytes| bytes < 1 << 48)?;
        Some(Self { count, stride: in_words(size)?, references })
    }

    /// Whether the word that is `offset` bytes into an array of the type is a reference.
    pub fn is_reference_at(&self, offset: i64) -> bool {
        let inside =
            offset.checked_rem_euclid(i64::from(self.stride) * WORD as i64).unwrap_or(0) as u64;
        inside.is_multiple_of(WORD)
            && self.references.binary_search(&((inside / WORD) as u32)).is_ok()
    }

    /// The size of one value of the type.
    pub fn bytes(&self) -> u64 {
        self.count * u64::from(self.stride) * WORD
    }
}

/// The pointer that a reachable `address` is made from by `llvm.getelementptr` alone, and how many
/// bytes those add, if that is a constant.
pub fn constant_offset_from<'c>(
    strategy: &Strategy<'c>,
    mut address: Value<'c>,
) -> Option<(Value<'c>, i64)> {
    let mut total = 0i64;
    while let Some(op) = address.defining_op().filter(|op| op.is("llvm.getelementptr")) {
        (address, total) = (op.operand(0), total.checked_add(constant_offset(strategy, op)?)?);
    }
    Some((address, total))
}

fn constant_offset<'c>(strategy: &Strategy<'c>, offset: Op<'c>) -> Option<i64> {
    let mut ty = offset.inherent("elem_type")?.as_type()?;
    let mut dynamic = offset.operands().skip(1);
    let mut indices =
        offset.inherent("rawConstantIndices")?.i32_elements().map(|index| match index {
            DYNAMIC => constant_integer(dynamic.next()?),
            _ => Some(index.into()),
        });
    let times = |ty, index: i64| index.checked_mul(shape(strategy, ty)?.size.try_into().ok()?);
    let mut total = times(ty, indices.next()??)?;
    for index in indices {
        let (index, members) = (index?, ty.members());
        let (start, member) = match ty.array_length() {
            Some(_) => (times(members[0], index)?, members[0]),
            None => {
                let ahead = members
                    .get(..=usize::try_from(index).ok()?)
                    .filter(|_| ty.is_llvm_aggregate())?;
                let (mut start, mut end) = (0u64, 0u64);
                for &member in ahead {
                    let Shape { size, alignment, .. } = shape(strategy, member)?;
                    start = end.checked_next_multiple_of(if ty.is_packed_struct() {
                        1
                    } else {
                        alignment
                    })?;
                    end = start.checked_add(size)?;
                }
                (start.try_into().ok()?, *ahead.last()?)
            }
        };
        (total, ty) = (total.checked_add(start)?, member);
    }
    Some(total)
}

fn shape<'c>(strategy: &Strategy<'c>, outermost: Type<'c>) -> Option<Shape> {
    let (mut shapes, mut open) = (HashMap::<Type, Option<Shape>>::new(), vec![(outermost, false)]);
    while let Some((ty, has_members)) = open.pop() {
        let members = if ty.is_llvm_aggregate() { ty.members() } else { Vec::new() };
        if has_members || members.is_empty() {
            let members = members.iter().map(|member| shapes.get(member)?.as_ref());
            let shape = compose(strategy, ty, &members.collect::<Option<Vec<&Shape>>>()?)?;
            shapes.insert(ty, Some(shape));
        } else if shapes.try_insert(ty, None).is_ok() {
            open.push((ty, true));
            open.extend(members.into_iter().map(|member| (member, false)));
        }
    }
    shapes.remove(&outermost)?
}

fn compose<'c>(strategy: &Strategy<'c>, ty: Type<'c>, members: &[&Shape]) -> Option<Shape> {
    let mut whole = Shape { size: 0, alignment: 1, references: Vec::new() };
    if !ty.is_llvm_aggregate() {
        let (lane, lanes) = ty.as_vector().unwrap_or((ty, 1));
        let pointer =
            || lane.address_space().map(|space| if matches!(space, 270 | 271) { 32 } else { 64 });
        let bits = lane
            .integer_width()
            .or(lane.float_width())
            .or_else(pointer)
            .or(lane.is_gc_ref().then_some(64))?;
        let bytes = (u64::from(bits) * lanes as u64).div_ceil(8);
        whole.alignment = bytes.next_power_of_two().min(if lane == ty { 16 } else { u64::MAX });
        whole.size = bytes.next_multiple_of(whole.alignment);
        let references = if strategy.is_reference(lane) { lanes as u64 } else { 0 };
        whole.references.extend((0..references).map(|lane| lane * WORD));
        return Some(whole);
    }
    let copies = ty.array_length().unwrap_or(1) as u64;
    for member in members {
        let alignment = if ty.is_packed_struct() { 1 } else { member.alignment };
        let start = whole.size.checked_next_multiple_of(alignment)?;
        whole.alignment = whole.alignment.max(alignment);
        whole.size = start.checked_add(member.size.checked_mul(copies)?)?;
        for copy in (0..copies).take_while(|_| !member.references.is_empty()) {
            whole
                .references
                .extend(member.references.iter().map(|at| start + copy * member.size + at));
            whole.references.last().filter(|&&last| last < LONGEST_ELEMENT * WORD)?;
        }
    }
    whole.size = whole.size.checked_next_multiple_of(whole.alignment)?;
    Some(whole)
}
