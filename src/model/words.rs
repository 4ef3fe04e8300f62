//! How large a type is, and where the references are in a value of it as it lies in memory.

use gc_mlir_dialects::ir::{Attribute, DataLayout, Op, Type};
use hashbrown::HashMap;

use super::{DYNAMIC, Function, constant_integer, target};

const WORD: u64 = target::WORD as u64;
/// No element is described that has a reference behind this many words.
pub const LONGEST_ELEMENT: u64 = 1 << 16;

/// A type as an array of like elements.
pub struct Words {
    /// How many elements one value of the type has.
    pub count: u64,
    /// The size of an element.
    pub stride: u32,
    /// The words of an element that are references, in order.
    pub references: Vec<u32>,
}

/// A value as it lies in memory. All is in bytes.
#[derive(Default)]
pub struct Shape {
    pub size: u64,
    pub alignment: u64,
    pub references: Vec<u64>,
    /// Where the members of a struct start.
    members: Vec<u64>,
}

impl Shape {
    /// That of a type which an object can hold. A function is a word there.
    pub fn in_object<'c>(sizes: DataLayout<'c>, ty: Type<'c>) -> Self {
        let word = || Self { size: WORD, alignment: WORD, ..Self::default() };
        shape_under(sizes, &Type::is_gc_operand, ty).unwrap_or_else(word)
    }

    /// Each member or lane of such a type, with its offset.
    pub fn parts<'c>(sizes: DataLayout<'c>, ty: Type<'c>) -> Vec<(u64, Type<'c>)> {
        match (ty.array_length().or(ty.as_vector().map(|vector| vector.1)), ty.members()) {
            (_, members) if members.is_empty() => Vec::new(),
            (None, members) => {
                Self::in_object(sizes, ty).members.into_iter().zip(members).collect()
            }
            (Some(count), members) => {
                let size = Self::in_object(sizes, members[0]).size;
                (0..count as u64).map(|index| (index * size, members[0])).collect()
            }
        }
    }
}

impl Words {
    /// There is none if a reference is not aligned, or if the type is too large or has no fixed size.
    pub fn of<'c>(function: &Function<'c>, mut ty: Type<'c>) -> Option<Self> {
        let mut count = 1u64;
        while let Some(length) = ty.array_length() {
            (count, ty) = (count.checked_mul(length as u64)?, ty.members()[0]);
        }
        let Shape { size, references, .. } = shape(function, ty)?;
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

/// The indices of an `llvm.getelementptr`, each if it is a constant.
pub fn indices_of(offset: Op) -> impl Iterator<Item = Option<i64>> {
    let mut dynamic = offset.operands().skip(1);
    let indices =
        offset.inherent("rawConstantIndices").into_iter().flat_map(Attribute::i32_elements);
    indices.map(move |index| {
        if index == DYNAMIC { constant_integer(dynamic.next()?) } else { Some(index.into()) }
    })
}

/// How a type lies in memory.
#[derive(Clone, Copy)]
pub struct Extent {
    pub bytes: u64,
    pub alignment: u64,
}

/// There is none if the type has no fixed size.
pub fn size_of<'c>(function: &Function<'c>, ty: Type<'c>) -> Option<Extent> {
    let (mut count, mut element) = (1u64, ty);
    while let Some(length) = element.array_length() {
        (count, element) = (count.checked_mul(length as u64)?, element.members()[0]);
    }
    let (size, alignment) = match element.integer_width() {
        // The commonest need no question to MLIR.
        Some(bits @ (8 | 16 | 32 | 64)) => ((bits / 8).into(), (bits / 8).into()),
        _ if element.is_gc_operand() => (WORD, WORD),
        _ => shape(function, element).map(|shape| (shape.size, shape.alignment))?,
    };
    Some(Extent { bytes: count.checked_mul(size)?, alignment })
}

/// Where a member of a struct starts.
pub fn member_offset<'c>(function: &Function<'c>, ty: Type<'c>, member: usize) -> Option<i64> {
    (*shape(function, ty)?.members.get(member)?).try_into().ok()
}

fn shape<'c>(function: &Function<'c>, ty: Type<'c>) -> Option<Shape> {
    shape_under(function.data_layout, &|ty| function.strategy.is_reference(ty), ty)
}

type IsReference<'a, 'c> = &'a dyn Fn(Type<'c>) -> bool;

/// MLIR's data layout has no offsets of members, and does not notice an overflow. So it is asked for
/// the scalars, and aggregates are put together here.
fn shape_under<'c>(
    sizes: DataLayout<'c>,
    is_reference: IsReference<'_, 'c>,
    outermost: Type<'c>,
) -> Option<Shape> {
    let (mut shapes, mut open) = (HashMap::<Type, Option<Shape>>::new(), vec![(outermost, false)]);
    while let Some((ty, has_members)) = open.pop() {
        if has_members {
            let members = ty.members().into_iter().map(|member| shapes.get(&member)?.as_ref());
            let shape = aggregate(ty, &members.collect::<Option<Vec<&Shape>>>()?)?;
            shapes.insert(ty, Some(shape));
        } else if shapes.contains_key(&ty) {
        } else if ty.is_llvm_aggregate() {
            shapes.insert(ty, None);
            open.push((ty, true));
            open.extend(ty.members().into_iter().map(|member| (member, false)));
        } else {
            shapes.insert(ty, Some(scalar_or_vector(sizes, is_reference, ty)?));
        }
    }
    shapes.remove(&outermost)?
}

fn scalar_or_vector<'c>(
    sizes: DataLayout<'c>,
    is_reference: IsReference<'_, 'c>,
    ty: Type<'c>,
) -> Option<Shape> {
    let (lane, lanes) = ty.as_vector().unwrap_or((ty, 1));
    let extent = sizes.of_scalar(as_lowered(lane))?;
    let bytes = (extent.bits * lanes as u64).div_ceil(8);
    let alignment = if lane == ty { extent.alignment } else { bytes.next_power_of_two() };
    let references = (0..lanes as u64).filter(|_| is_reference(lane));
    let (size, references) = (bytes.next_multiple_of(alignment), references.map(|it| it * WORD));
    Some(Shape { size, alignment, references: references.collect(), members: Vec::new() })
}

fn aggregate(ty: Type, members: &[&Shape]) -> Option<Shape> {
    let (mut whole, copies) =
        (Shape { alignment: 1, ..Shape::default() }, ty.array_length().unwrap_or(1) as u64);
    for member in members {
        let alignment = if ty.is_packed_struct() { 1 } else { member.alignment };
        let start = whole.size.checked_next_multiple_of(alignment)?;
        whole.members.push(start);
        whole.alignment = whole.alignment.max(alignment);
        whole.size = start.checked_add(member.size.checked_mul(copies)?)?;
        for copy in (0..copies).take_while(|_| !member.references.is_empty()) {
            let first = start + copy * member.size;
            whole.references.extend(member.references.iter().map(|at| first + at));
            whole.references.last().filter(|&&last| last < LONGEST_ELEMENT * WORD)?;
        }
    }
    whole.size = whole.size.checked_next_multiple_of(whole.alignment)?;
    Some(whole)
}

/// The type that `ty` has in the LLVM dialect, if it is one of the gc dialect's.
pub fn as_lowered(ty: Type<'_>) -> Type<'_> {
    if ty.is_gc_ref() { ty.context().pointer_type(1) } else { ty }
}

/// The type of a pointer that is derived from a `ty`, and of a base that may have any layout.
pub fn derived_from(ty: Type<'_>) -> Type<'_> {
    if ty.is_gc_ref() { ty.context().gc_ref_type() } else { ty }
}
