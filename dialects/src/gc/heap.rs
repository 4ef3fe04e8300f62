//! Layouts, and places in objects.

use crate::ir::{Attribute, Op, Type, Value};

view! {
    /// The shape of an object.
    Layout = "gc.layout"
}

impl<'c> Layout<'c> {
    /// The types of the fixed fields.
    pub fn fields(self) -> impl Iterator<Item = Type<'c>> {
        (self.0.inherent("fields").into_iter()).flat_map(Attribute::types)
    }

    /// The type of the elements, for an array.
    pub fn element(self) -> Option<Type<'c>> {
        self.0.inherent("element")?.as_type()
    }
}

/// The memory that a `gc.derive`, `gc.load` or `gc.store` names.
#[derive(Clone, Copy, Debug)]
pub struct Place<'c> {
    /// The reference that the place is relative to.
    pub object: Value<'c>,
    /// How to get from there to the place.
    pub path: Path<'c>,
}

/// The way from a reference to a place. Layouts are symbol references.
#[derive(Clone, Copy, Debug)]
pub enum Path<'c> {
    /// The address itself.
    Here,
    /// A number of bytes further.
    Bytes(Value<'c>),
    /// A field of a layout.
    Field(Attribute<'c>, usize),
    /// An element of a layout.
    Element(Attribute<'c>, Value<'c>),
}

impl<'c> Path<'c> {
    /// The operand and the attributes that spell it.
    pub fn parts(self) -> (Option<Value<'c>>, Vec<(&'static str, Attribute<'c>)>) {
        match self {
            Self::Here => (None, Vec::new()),
            Self::Bytes(count) => (Some(count), Vec::new()),
            Self::Element(layout, index) => (Some(index), vec![("layout", layout)]),
            Self::Field(layout, field) => {
                let field = layout.context().integer(32, field as i64);
                (None, vec![("layout", layout), ("field", field)])
            }
        }
    }
}

impl<'c> Place<'c> {
    /// The place of `op`, which must be a `gc.derive`, a `gc.load` or a `gc.store`.
    pub fn of(op: Op<'c>) -> Self {
        let mut operands = op.operands().skip(usize::from(op.is("gc.store")));
        let object = operands.next().expect("it is verified");
        let field = op.inherent("field").and_then(Attribute::as_integer);
        let path = match (op.inherent("layout"), field, operands.next()) {
            (Some(layout), Some(field), _) => Path::Field(layout, field as usize),
            (Some(layout), None, Some(index)) => Path::Element(layout, index),
            (None, _, Some(bytes)) => Path::Bytes(bytes),
            (_, _, None) => Path::Here,
        };
        Self { object, path }
    }
}
