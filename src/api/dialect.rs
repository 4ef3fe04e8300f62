//! Builders for the types and ops that a front end writes, in the style of `melior::dialect`.
//!
//! The context must come from a registry that went through [`register_dialect`]; otherwise these
//! panic. Like melior's, they check nothing else: MLIR's verifier does. Lengths, indices and byte
//! counts are `i64`. Build any other op of the dialect with melior's `OperationBuilder`.
//!
//! [`register_dialect`]: crate::register_dialect

use melior::{
    Context,
    ir::{
        Attribute, Location, Operation, Type, Value,
        attribute::{IntegerAttribute, StringAttribute, TypeAttribute},
        operation::OperationMutLike,
        r#type::IntegerType,
    },
};

pub use super::objects::*;
use super::parts::{Parts, UNREGISTERED, symbol};
use crate::model::{Cast, Kind, attr};

/// `!gc.ref`: a reference to any object.
pub fn ref_type(context: &Context) -> Type<'_> {
    Type::parse(context, "!gc.ref").expect(UNREGISTERED)
}

/// `!gc.ref<@layout>`: a reference to an object of one layout.
pub fn ref_type_of<'c>(context: &'c Context, layout: &str) -> Type<'c> {
    Type::parse(context, &format!("!gc.ref<{}>", symbol(context, layout))).expect(UNREGISTERED)
}

/// Where [`load`], [`store`] and [`derive`] look, starting from a reference.
#[derive(Clone, Copy, Debug)]
pub enum Place<'c, 'a> {
    /// A field of an object, by its layout and its position.
    Field(&'a str, u32),
    /// An element of an array, by its layout and its index.
    Element(&'a str, Value<'c, 'a>),
    /// A number of bytes further on.
    Bytes(Value<'c, 'a>),
    /// Where the reference points.
    Here,
}

/// `gc.layout`: the shape of an object, which is an array if it has an `element` type. [`Layout`] says more.
pub fn layout<'c>(
    context: &'c Context,
    name: &str,
    fields: &[Type<'c>],
    element: Option<Type<'c>>,
    location: Location<'c>,
) -> Operation<'c> {
    let plain = MemberKind::Plain;
    let layout = fields.iter().fold(Layout::new(context, name), |it, &ty| it.field(ty, plain));
    element.into_iter().fold(layout, |it, ty| it.elements(ty, plain)).build(location)
}

/// `gc.alloc`: a new object, or with a `length` a new array, filled with zeros.
pub fn alloc<'c>(
    context: &'c Context,
    layout: &str,
    length: Option<Value<'c, '_>>,
    result: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::Alloc, location)
        .attribute(attr::LAYOUT, symbol(context, layout))
        .build(length.as_slice(), Some(result))
}

/// `gc.length`: the number of elements of an array.
pub fn length<'c>(
    context: &'c Context,
    array: Value<'c, '_>,
    layout: &str,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::Length, location)
        .attribute(attr::LAYOUT, symbol(context, layout))
        .build(&[array], Some(IntegerType::new(context, 64).into()))
}

/// `gc.load`: reads a place, through the read barrier if it holds a reference.
pub fn load<'c, 'a>(
    context: &'c Context,
    object: Value<'c, 'a>,
    place: Place<'c, 'a>,
    result: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::HeapLoad, location).at(vec![object], place, Some(result))
}

/// `gc.store`: writes a place, through the write barrier if it holds a reference.
pub fn store<'c, 'a>(
    context: &'c Context,
    value: Value<'c, 'a>,
    object: Value<'c, 'a>,
    place: Place<'c, 'a>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::HeapStore, location).at(vec![value, object], place, None)
}

/// `gc.derive`: the address of a place, which moves with its object.
pub fn derive<'c, 'a>(
    context: &'c Context,
    object: Value<'c, 'a>,
    place: Place<'c, 'a>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::Offset, location).at(vec![object], place, Some(ref_type(context)))
}

/// `gc.null`: the null reference.
pub fn null<'c>(context: &'c Context, result: Type<'c>, location: Location<'c>) -> Operation<'c> {
    Parts::new(context, Kind::Null, location).build(&[], Some(result))
}

/// `gc.is_null`: whether a reference is null.
pub fn is_null<'c>(
    context: &'c Context,
    value: Value<'c, '_>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::IsNull, location).build(&[value], Some(boolean(context)))
}

/// `gc.equal`: whether two references of one type hold the same address.
pub fn equal<'c>(
    context: &'c Context,
    left: Value<'c, '_>,
    right: Value<'c, '_>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::Equal, location).build(&[left, right], Some(boolean(context)))
}

/// `gc.bitcast`: the same reference with another type.
pub fn bitcast<'c>(
    context: &'c Context,
    value: Value<'c, '_>,
    result: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::Cast(Cast::Bits), location).build(&[value], Some(result))
}

/// `gc.global`: a root that starts out null.
pub fn global<'c>(
    context: &'c Context,
    name: &str,
    ty: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::Global, location)
        .attribute(attr::SYM_NAME, StringAttribute::new(context, name))
        .attribute(attr::TYPE, TypeAttribute::new(ty))
        .build(&[], None)
}

/// `gc.load_global`: reads a global root.
pub fn load_global<'c>(
    context: &'c Context,
    global: &str,
    result: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::LoadGlobal, location)
        .attribute(attr::GLOBAL, symbol(context, global))
        .build(&[], Some(result))
}

/// `gc.store_global`: writes a global root.
pub fn store_global<'c>(
    context: &'c Context,
    value: Value<'c, '_>,
    global: &str,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::StoreGlobal, location)
        .attribute(attr::GLOBAL, symbol(context, global))
        .build(&[value], None)
}

/// `gc.poll`: a point where the thread stops if asked, besides those that placement adds.
pub fn poll<'c>(context: &'c Context, location: Location<'c>) -> Operation<'c> {
    Parts::new(context, Kind::Poll, location).build(&[], None)
}

/// `gc.keep_alive`: keeps objects alive up to this point.
pub fn keep_alive<'c>(
    context: &'c Context,
    values: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::KeepAlive, location).build(values, None)
}

/// Declares that nothing moves while a function, or one call, runs.
pub fn mark_leaf<'c>(context: &'c Context, function_or_call: &mut Operation<'c>) {
    function_or_call.set_attribute(attr::LEAF, Attribute::unit(context));
}

fn boolean(context: &Context) -> Type<'_> {
    IntegerType::new(context, 1).into()
}

impl<'c> Parts<'c> {
    fn at<'a>(
        self,
        mut operands: Vec<Value<'c, 'a>>,
        place: Place<'c, 'a>,
        result: Option<Type<'c>>,
    ) -> Operation<'c> {
        let context = self.0;
        let (layout, field, index) = match place {
            Place::Field(layout, field) => (Some(layout), Some(field), None),
            Place::Element(layout, index) => (Some(layout), None, Some(index)),
            Place::Bytes(count) => (None, None, Some(count)),
            Place::Here => (None, None, None),
        };
        operands.extend(index);
        let number = |n: u32| IntegerAttribute::new(IntegerType::new(context, 32).into(), n.into());
        self.optional(attr::LAYOUT, layout.map(|name| symbol(context, name)))
            .optional(attr::FIELD, field.map(number))
            .build(&operands, result)
    }
}
