//! Layouts, new and constant objects, and places in objects.

use crate::ir::{Attribute, Op, Type, Value};

/// How a field or an element holds its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemberKind {
    /// It can be written, and keeps its object alive.
    #[default]
    Plain,
    /// It has its value from the start.
    Const,
    /// It becomes null when nothing else keeps its object alive.
    Weak,
    /// It keeps its object alive only while the last weak field before it has one.
    Ephemeral,
}

impl MemberKind {
    /// The word for it in a layout.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Const => "const",
            Self::Weak => "weak",
            Self::Ephemeral => "ephemeral",
        }
    }

    fn of(word: Option<Attribute>) -> Self {
        let mut kinds = [Self::Const, Self::Weak, Self::Ephemeral].into_iter();
        kinds.find(|it| Some(it.keyword()) == word.and_then(Attribute::as_str)).unwrap_or_default()
    }
}

view! {
    /// The shape of an object.
    Layout = "gc.layout"
}

impl<'c> Layout<'c> {
    /// The fixed fields that it adds to those of its parent.
    pub fn fields(self) -> impl Iterator<Item = (Type<'c>, MemberKind)> {
        let mut kinds = self.0.inherent("field_kinds").into_iter().flat_map(Attribute::elements);
        let types = self.0.inherent("fields").into_iter().flat_map(Attribute::types);
        types.map(move |ty| (ty, MemberKind::of(kinds.next())))
    }

    /// The elements, if it declares any itself.
    pub fn element(self) -> Option<(Type<'c>, MemberKind)> {
        let ty = self.0.inherent("element")?.as_type()?;
        Some((ty, MemberKind::of(self.0.inherent("element_kind"))))
    }

    /// The layout that it extends.
    pub fn parent(self) -> Option<Attribute<'c>> {
        self.0.inherent("extends")
    }

    /// The symbol of its data, if it names one itself.
    pub fn data(self) -> Option<Attribute<'c>> {
        self.0.inherent("data")
    }
}

view! {
    /// An allocation with initial values.
    New = "gc.new"
}

impl<'c> New<'c> {
    /// The length of an array whose elements are not listed.
    pub fn length(self) -> Option<Value<'c>> {
        let lengths = self.0.inherent("operandSegmentSizes")?.i32_elements().next()?;
        (lengths == 1).then(|| self.0.operand(0))
    }

    /// Those of the fields, and then of any elements.
    pub fn values(self) -> impl ExactSizeIterator<Item = Value<'c>> {
        self.0.operands().skip(self.length().map_or(0, |_| 1))
    }
}

view! {
    /// An object in the program's image.
    Constant = "gc.constant"
}

impl<'c> Constant<'c> {
    /// Whether another module defines it.
    pub fn is_external(self) -> bool {
        self.0.inherent("external").is_some()
    }

    /// Those of the fields, and then of the elements if they are a list.
    pub fn values(self) -> impl Iterator<Item = Attribute<'c>> {
        let lists = ["fields", "elements"].map(|name| self.0.inherent(name));
        lists.into_iter().flatten().flat_map(Attribute::elements)
    }

    /// The elements, if they are a string or a dense array.
    pub fn element_bytes(self) -> &'c [u8] {
        let bytes = |it: Attribute<'c>| it.as_bytes().unwrap_or(it.dense_bytes());
        self.0.inherent("elements").map_or(&[], bytes)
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
