//! What the builders share.

use melior::{
    Context,
    ir::{
        Attribute, Identifier, Location, Operation, Type, Value, attribute::FlatSymbolRefAttribute,
        operation::OperationBuilder,
    },
};

use crate::model::{Dialect, Kind};

pub const UNREGISTERED: &str = "the context knows the gc dialect: see gc_mlir::register_dialect";

pub fn symbol<'c>(context: &'c Context, name: &str) -> Attribute<'c> {
    FlatSymbolRefAttribute::new(context, name).into()
}

/// An op of the dialect that is being put together.
pub struct Parts<'c>(pub &'c Context, OperationBuilder<'c>);

impl<'c> Parts<'c> {
    pub fn new(context: &'c Context, kind: Kind, location: Location<'c>) -> Self {
        Self::named(context, kind.name(Dialect::Gc), location)
    }

    pub fn named(context: &'c Context, name: &str, location: Location<'c>) -> Self {
        context.get_or_load_dialect("gc");
        assert!(context.is_registered_operation(name), "{UNREGISTERED}");
        Self(context, OperationBuilder::new(name, location))
    }

    pub fn attribute(self, name: &str, value: impl Into<Attribute<'c>>) -> Self {
        Self(self.0, self.1.add_attributes(&[(Identifier::new(self.0, name), value.into())]))
    }

    pub fn optional(self, name: &str, value: Option<impl Into<Attribute<'c>>>) -> Self {
        value.into_iter().fold(self, |parts, value| parts.attribute(name, value))
    }

    pub fn build(self, operands: &[Value<'c, '_>], result: Option<Type<'c>>) -> Operation<'c> {
        let builder = self.1.add_operands(operands).add_results(result.as_slice());
        builder.build().expect("only the inference of result types can fail")
    }
}
