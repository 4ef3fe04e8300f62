//! Builders for the ops on classes, constants and tagged values.

pub use gc_mlir_dialects::gc::MemberKind;
use melior::{
    Context,
    ir::{
        Attribute, Location, Operation, Type, Value,
        attribute::{ArrayAttribute, DenseI32ArrayAttribute, StringAttribute, TypeAttribute},
        operation::OperationMutLike,
        r#type::IntegerType,
    },
};

use super::parts::{Parts, UNREGISTERED, symbol};
use crate::model::{Kind, attr};

/// `gc.layout`, with all that it can say.
///
/// ```
/// # use melior::{Context, dialect::DialectRegistry, ir::Location};
/// use gc_mlir::dialect::{self, Layout, MemberKind};
/// # let registry = DialectRegistry::new();
/// # gc_mlir::register_dialect(&registry);
/// # let context = Context::new_with_registry(&registry, false);
/// let dog = Layout::new(&context, "Dog")
///     .extends("Animal")
///     .field(dialect::ref_type(&context), MemberKind::Const)
///     .build(Location::unknown(&context));
/// assert_eq!(dog.to_string().trim(), "gc.layout @Dog extends @Animal fields(const !gc.ref)");
/// ```
#[derive(Clone, Debug)]
#[must_use = "a layout does nothing until it is built"]
pub struct Layout<'c> {
    context: &'c Context,
    fields: Vec<(Type<'c>, MemberKind)>,
    others: Vec<(&'static str, Attribute<'c>)>,
}

impl<'c> Layout<'c> {
    /// A public layout with no members.
    pub fn new(context: &'c Context, name: &str) -> Self {
        Self { context, fields: Vec::new(), others: Vec::new() }.text(attr::SYM_NAME, name)
    }

    /// Makes it another type than any layout of its name in another module.
    pub fn private(self) -> Self {
        self.text(attr::SYM_VISIBILITY, "private")
    }

    /// Gives it the fields, the elements and the data of `parent`.
    pub fn extends(mut self, parent: &str) -> Self {
        self.others.push((attr::EXTENDS, symbol(self.context, parent)));
        self
    }

    /// Adds a field.
    pub fn field(mut self, ty: Type<'c>, kind: MemberKind) -> Self {
        self.fields.push((ty, kind));
        self
    }

    /// Makes it an array.
    pub fn elements(mut self, ty: Type<'c>, kind: MemberKind) -> Self {
        self.others.push((attr::ELEMENT, TypeAttribute::new(ty).into()));
        if kind == MemberKind::Plain { self } else { self.text(attr::ELEMENT_KIND, kind.keyword()) }
    }

    /// The `gc.constant` or the `llvm.mlir.global` that [`layout_data`] gives for its objects.
    pub fn data(mut self, name: &str) -> Self {
        self.others.push((attr::DATA, symbol(self.context, name)));
        self
    }

    /// The op.
    pub fn build(self, location: Location<'c>) -> Operation<'c> {
        let Self { context, fields, others } = self;
        let list = |each: &dyn Fn(&(Type<'c>, MemberKind)) -> Attribute<'c>| {
            ArrayAttribute::new(context, &Vec::from_iter(fields.iter().map(each)))
        };
        let kinds = || list(&|field| StringAttribute::new(context, field.1.keyword()).into());
        let has_kinds = fields.iter().any(|field| field.1 != MemberKind::Plain);
        let parts = Parts::new(context, Kind::Layout, location)
            .attribute(attr::FIELDS, list(&|field| TypeAttribute::new(field.0).into()))
            .optional(attr::FIELD_KINDS, has_kinds.then(kinds));
        let parts = others.into_iter().fold(parts, |all, (name, value)| all.attribute(name, value));
        parts.build(&[], None)
    }

    fn text(mut self, name: &'static str, text: &str) -> Self {
        self.others.push((name, StringAttribute::new(self.context, text).into()));
        self
    }
}

/// `gc.new`: a new object with a value for each field. Without a `length`, any other values are its
/// elements.
pub fn new<'c, 'a>(
    context: &'c Context,
    layout: &str,
    length: Option<Value<'c, 'a>>,
    values: &[Value<'c, 'a>],
    result: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    let sizes = [length.is_some().into(), values.len() as i32];
    Parts::named(context, Kind::NEW, location)
        .attribute(attr::LAYOUT, symbol(context, layout))
        .attribute(attr::SEGMENT_SIZES, DenseI32ArrayAttribute::new(context, &sizes))
        .build(&[length.as_slice(), values].concat(), Some(result))
}

/// `gc.constant`: an object in the program's image. A value is a number, a symbol or a list of
/// values. The `elements` are a list, a dense array or a string.
pub fn constant<'c>(
    context: &'c Context,
    name: &str,
    layout: &str,
    fields: &[Attribute<'c>],
    elements: Option<Attribute<'c>>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::ConstantObject, location)
        .attribute(attr::SYM_NAME, StringAttribute::new(context, name))
        .attribute(attr::LAYOUT, symbol(context, layout))
        .optional(attr::FIELDS, (!fields.is_empty()).then(|| ArrayAttribute::new(context, fields)))
        .optional(attr::ELEMENTS, elements)
        .build(&[], None)
}

/// `gc.reference`: a reference to a [`constant`].
pub fn reference<'c>(
    context: &'c Context,
    constant: &str,
    result: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::Constant, location)
        .attribute(attr::CONSTANT, symbol(context, constant))
        .build(&[], Some(result))
}

/// `gc.is_instance`: whether an object has a layout, or one that extends it. Null has none.
pub fn is_instance<'c>(
    context: &'c Context,
    object: Value<'c, '_>,
    layout: &str,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::IsInstance, location)
        .attribute(attr::LAYOUT, symbol(context, layout))
        .build(&[object], Some(IntegerType::new(context, 1).into()))
}

/// `gc.layout_data`: the data of an object's own layout, which is or extends `layout`.
pub fn layout_data<'c>(
    context: &'c Context,
    object: Value<'c, '_>,
    layout: &str,
    result: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::LayoutData, location)
        .attribute(attr::LAYOUT, symbol(context, layout))
        .build(&[object], Some(result))
}

/// `!gc.tagged`: a number or a reference.
pub fn tagged_type(context: &Context) -> Type<'_> {
    Type::parse(context, "!gc.tagged").expect(UNREGISTERED)
}

/// `gc.pack`: the number `bits`, or else `object` with `bits` for its tag.
pub fn pack<'c, 'a>(
    context: &'c Context,
    bits: Value<'c, 'a>,
    object: Option<Value<'c, 'a>>,
    location: Location<'c>,
) -> Operation<'c> {
    let operands = [&[bits], object.as_slice()].concat();
    Parts::new(context, Kind::Pack, location).build(&operands, Some(tagged_type(context)))
}

/// `gc.unpack`: the bits of a tagged value if `result` is `i64`, or else its object.
pub fn unpack<'c>(
    context: &'c Context,
    value: Value<'c, '_>,
    result: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::new(context, Kind::Unpack, location).build(&[value], Some(result))
}

/// Has a `func.call` or a `func.call_indirect`, whose results are returned next, take its caller's
/// place on the stack.
pub fn mark_tail<'c>(context: &'c Context, call: &mut Operation<'c>) {
    call.set_attribute(attr::TAIL, Attribute::unit(context));
}
