//! Setting the strategy of a module.

use melior::{
    Context,
    ir::{
        Attribute, BlockLike, Module, Type,
        attribute::{
            ArrayAttribute, BoolAttribute, IntegerAttribute, StringAttribute, TypeAttribute,
        },
        operation::{OperationLike, OperationMutLike},
        r#type::IntegerType,
    },
};

use super::parts::{Parts, symbol};
use crate::model::{Hook, Kind, attr};

/// A built-in strategy with some fields changed: the contract between compiled code and its
/// collector. To use a built-in one as it is, name it in [`Options`](crate::Options).
///
/// ```
/// # use melior::{Context, dialect::DialectRegistry, ir::{Location, Module}};
/// # let registry = DialectRegistry::new();
/// # gc_mlir::register_dialect(&registry);
/// # let context = Context::new_with_registry(&registry, false);
/// let mut module = Module::new(Location::unknown(&context));
/// gc_mlir::Strategy::new(&context, "mine", "gc-mlir").polls(false).set_on(&mut module);
/// let text = module.as_operation().to_string();
/// assert!(text.contains(r#"gc.strategy @mine extends "gc-mlir" {polls = false}"#));
/// ```
#[derive(Clone, Debug)]
#[must_use = "a strategy does nothing until it is set on a module"]
pub struct Strategy<'c> {
    context: &'c Context,
    name: Attribute<'c>,
    fields: Vec<(String, Attribute<'c>)>,
}

impl<'c> Strategy<'c> {
    /// A strategy like `extends`, which is `gc-mlir`, `statepoint-example` or `coreclr`.
    pub fn new(context: &'c Context, name: &str, extends: &str) -> Self {
        let name = StringAttribute::new(context, name).into();
        Self { context, name, fields: Vec::new() }
            .field(attr::EXTENDS, StringAttribute::new(context, extends).into())
    }

    /// Sets any field of the op `gc.strategy`.
    pub fn field(mut self, name: &str, value: Attribute<'c>) -> Self {
        self.fields.retain(|field| field.0 != name);
        self.fields.push((name.to_owned(), value));
        self
    }

    /// The types that are references, besides `!gc.ref` and `!llvm.ptr<1>`.
    pub fn references(self, types: &[Type<'c>]) -> Self {
        self.list(attr::REFERENCES, types.iter().map(|&ty| TypeAttribute::new(ty).into()))
    }

    /// The foreign ops that may collect, and give whole objects.
    pub fn allocating_ops(self, names: &[&str]) -> Self {
        self.names(attr::ALLOCATING_OPS, names)
    }

    /// The foreign ops that never collect, and give whole objects.
    pub fn leaf_ops(self, names: &[&str]) -> Self {
        self.names(attr::LEAF_OPS, names)
    }

    /// The foreign ops that give a pointer into the one object that they take.
    pub fn deriving_ops(self, names: &[&str]) -> Self {
        self.names(attr::DERIVING_OPS, names)
    }

    /// Whether placement inserts polls.
    pub fn polls(self, polls: bool) -> Self {
        let value = BoolAttribute::new(self.context, polls).into();
        self.field(attr::POLLS, value)
    }

    /// The function `() -> ()` that is inlined at each poll.
    pub fn poll(self, function: &str) -> Self {
        self.function(Hook::Poll, function)
    }

    /// The function `(size: i64, layout: !llvm.ptr) -> reference` that is inlined at each
    /// allocation.
    pub fn allocate(self, function: &str) -> Self {
        self.function(Hook::Allocate, function)
    }

    /// The function `(object, slot) -> value` that is inlined at each load of a reference.
    pub fn read_barrier(self, function: &str) -> Self {
        self.function(Hook::ReadBarrier, function)
    }

    /// The function `(object, slot, value) -> ()` that is inlined at each store of a reference.
    pub fn write_barrier(self, function: &str) -> Self {
        self.function(Hook::WriteBarrier, function)
    }

    /// What the sizes of objects are rounded up to.
    pub fn alignment(self, bytes: u32) -> Self {
        let value = IntegerAttribute::new(IntegerType::new(self.context, 64).into(), bytes.into());
        self.field(attr::ALIGNMENT, value.into())
    }

    /// How a `!gc.tagged` is read: it is a number if it has any of `number_bits`, or bit 0, and
    /// otherwise a reference with a tag in `tag_bits`.
    pub fn tagging(self, number_bits: u64, tag_bits: u64) -> Self {
        let word = IntegerType::new(self.context, 64).into();
        let mask = |bits: u64| IntegerAttribute::new(word, bits.cast_signed()).into();
        self.field(attr::NUMBER_BITS, mask(number_bits)).field(attr::TAG_BITS, mask(tag_bits))
    }

    /// Defines the strategy in `module`, for every function that names no other. A wrong field is
    /// reported when the module is verified or compiled.
    pub fn set_on(self, module: &mut Module<'c>) {
        let location = module.as_operation().location();
        let op =
            Parts::new(self.context, Kind::Strategy, location).attribute(attr::SYM_NAME, self.name);
        let op = self.fields.iter().fold(op, |op, (name, value)| op.attribute(name, *value));
        module.body().insert_operation(0, op.build(&[], None));
        module.as_operation_mut().set_attribute(attr::STRATEGY, self.name);
    }

    fn function(self, hook: Hook, name: &str) -> Self {
        let value = symbol(self.context, name);
        self.field(hook.field(), value)
    }

    fn names(self, field: &str, names: &[&str]) -> Self {
        let context = self.context;
        self.list(field, names.iter().map(|name| StringAttribute::new(context, name).into()))
    }

    fn list(self, field: &str, elements: impl Iterator<Item = Attribute<'c>>) -> Self {
        let value = ArrayAttribute::new(self.context, &Vec::from_iter(elements)).into();
        self.field(field, value)
    }
}
