//! Where the references are in a value of an LLVM type, as it lies in memory on x86-64.

use gc_mlir_dialects::ir::Type;
use hashbrown::HashMap;

use super::strategy::Strategy;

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

    /// The size of one value of the type.
    pub fn bytes(&self) -> u64 {
        self.count * u64::from(self.stride) * WORD
    }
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
