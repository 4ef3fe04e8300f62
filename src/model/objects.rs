//! Which member an access names, and what is known about a new or a constant object.

use gc_mlir_dialects::{
    gc::{Constant, MemberKind, New, Path, Place},
    ir::{Attribute, Builder, Op, Type, Value},
};

use super::{Build, Cast, Dialect, Kind, Meaning, Program, attr, constant_integer, made_by};

/// Whether `op` gives a reference under another type.
pub fn is_reference_cast(op: Op) -> bool {
    op.kind() == Kind::Cast(Cast::Bits)
        && op.result().ty().is_gc_operand()
        && op.operand(0).ty().is_gc_operand()
}

/// The reference that a short chain of casts starts from.
pub fn uncast<'c>(value: Value<'c>) -> Value<'c> {
    const LONGEST_CHAIN: usize = 32;
    let source =
        |it: &Value<'c>| Some(it.defining_op().filter(|&op| is_reference_cast(op))?.operand(0));
    std::iter::successors(Some(value), source).take(LONGEST_CHAIN).last().unwrap_or(value)
}

/// Whether a value of one type can stand for one of the other, with at most a cast.
pub fn types_agree(first: Type, second: Type) -> bool {
    first == second || (first.is_gc_operand() && second.is_gc_operand())
}

/// A field or an element, in whatever object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot<'c> {
    /// In bytes. With an `index`, it is that of the first element.
    pub offset: i64,
    pub size: u32,
    /// That of an element, unless it is a constant.
    pub index: Option<Value<'c>>,
    /// The layout that declares it, if that extends another. Only an object of that layout has it. Any
    /// other layout may be a view of any object.
    pub owner: Option<Attribute<'c>>,
    pub is_const: bool,
}

impl Slot<'_> {
    /// Whether the two may share a byte, if they are in one object.
    pub fn may_overlap(self, other: Self) -> bool {
        let ends_before =
            |a: Self, b: Self| a.index.is_none() && a.offset + i64::from(a.size) <= b.offset;
        let are_apart = self.owner.zip(other.owner).is_some_and(|(a, b)| a != b);
        !(are_apart || ends_before(self, other) || ends_before(other, self))
    }
}

/// An object whose making is in sight.
#[derive(Clone, Copy)]
pub enum Object<'c> {
    New(Op<'c>),
    Constant(Constant<'c>),
}

impl<'c> Object<'c> {
    /// The op that allocates or defines it.
    pub fn op(self) -> Op<'c> {
        match self {
            Self::New(op) => op,
            Self::Constant(constant) => constant.op(),
        }
    }

    pub fn layout(self) -> Attribute<'c> {
        self.op().inherent(attr::LAYOUT).expect("it is verified")
    }
}

/// How many elements an object has.
pub enum Length<'c> {
    Fixed(i64),
    Given(Value<'c>),
}

impl<'c> Program<'c> {
    /// What a `gc.load` or a `gc.store` accesses, if that is a member that only the program writes.
    pub fn slot_of(&self, access: Op<'c>) -> Option<Slot<'c>> {
        let (layout, index) = match Place::of(access).path {
            Path::Field(layout, field) => return self.slot(layout, field),
            Path::Element(layout, index) => (layout, index),
            Path::Here | Path::Bytes(_) => return None,
        };
        let first = self.slot(layout, self.layout(layout).fields.len())?;
        match constant_integer(index).map(u32::try_from) {
            None => Some(Slot { index: Some(index), ..first }),
            Some(index) => {
                let distance = i64::from(index.ok()?) * i64::from(first.size);
                Some(Slot { offset: first.offset + distance, ..first })
            }
        }
    }

    /// The member at a position among the fields, and then the elements.
    pub fn slot(&self, layout: Attribute<'c>, position: usize) -> Option<Slot<'c>> {
        let class = self.class(layout);
        let (offset, member) = class.object.members().nth(position).filter(|it| !it.1.is_weak())?;
        let declares = |it: &Attribute<'c>| match self.layout(*it) {
            own if position < class.object.fields.len() => position < own.fields.len(),
            own => own.element.is_some(),
        };
        let depth = class.ancestors.iter().position(declares).unwrap_or(class.ancestors.len());
        let owner = (depth > 0).then(|| class.ancestors.get(depth).copied().unwrap_or(layout));
        let is_const = member.kind == MemberKind::Const;
        Some(Slot { offset: offset as i64, size: member.size, index: None, owner, is_const })
    }

    /// Whether `op` reads what never changes in an object.
    pub fn reads_constant(&self, op: Op<'c>) -> bool {
        match op.kind() {
            Kind::IsInstance | Kind::Length | Kind::LayoutData => true,
            Kind::HeapLoad => self.slot_of(op).is_some_and(|slot| slot.is_const),
            _ => false,
        }
    }

    /// Whether `layout` is `ancestor`, or extends it.
    pub fn extends(&self, layout: Attribute<'c>, ancestor: Attribute<'c>) -> bool {
        layout == ancestor || self.class(layout).ancestors.contains(&ancestor)
    }

    pub fn object_of(&self, reference: Value<'c>) -> Option<Object<'c>> {
        let op = uncast(reference).defining_op()?;
        match op.kind() {
            Kind::Alloc => Some(Object::New(op)),
            Kind::Constant if op.dialect() == Dialect::Gc => {
                let constant = Constant::of(self.symbol(op.inherent(attr::CONSTANT)?)?)?;
                (!constant.is_external()).then_some(Object::Constant(constant))
            }
            _ => None,
        }
    }

    /// None, if it is no array.
    pub fn length_of(&self, object: Object<'c>) -> Option<Length<'c>> {
        let layout = self.layout(object.layout());
        let size = layout.element.as_ref()?.size as usize;
        let given = |it| constant_integer(it).map_or(Length::Given(it), Length::Fixed);
        Some(match object {
            Object::New(op) => match New::of(op) {
                Some(new) if new.length().is_none() => {
                    Length::Fixed((new.values().len() - layout.fields.len()) as i64)
                }
                _ => given(op.operand(0)),
            },
            Object::Constant(constant) => {
                let listed = constant.op().list(attr::ELEMENTS).count();
                Length::Fixed((listed + constant.element_bytes().len().checked_div(size)?) as i64)
            }
        })
    }

    /// Builds what a field of an object holds at first, as a `ty`.
    pub fn first_value(
        &self,
        builder: Builder<'c>,
        (object, field): (Object<'c>, usize),
        ty: Type<'c>,
    ) -> Option<Value<'c>> {
        let spelled = match object {
            Object::New(op) => {
                let given = New::of(op).and_then(|new| new.values().nth(field));
                return Some(given.unwrap_or_else(|| builder.zero_of(ty)));
            }
            Object::Constant(constant) => constant.op().list(attr::FIELDS).nth(field)?,
        };
        match (spelled.bits_as(ty), ty.integer_width()) {
            _ if spelled.as_bytes().is_some() => builder.refer_to(self.symbol(spelled)?, ty),
            (Some(bits), Some(width)) => {
                let signed = bits.cast_signed() << (64 - width) >> (64 - width);
                Some(builder.integer(Dialect::Core, ty, signed.into()))
            }
            _ => (spelled.as_integer() == Some(0)).then(|| builder.zero_of(ty)),
        }
    }

    /// Builds what `gc.layout_data` gives for an object of this very layout.
    pub fn data_of(
        &self,
        builder: Builder<'c>,
        layout: Attribute<'c>,
        ty: Type<'c>,
    ) -> Option<Value<'c>> {
        builder.refer_to(self.symbol(self.class(layout).data?)?, ty)
    }
}

/// Whether `value` is the null reference.
pub fn is_null(value: Value) -> bool {
    value.ty().is_gc_operand() && made_by(uncast(value), Kind::Null).is_some()
}
