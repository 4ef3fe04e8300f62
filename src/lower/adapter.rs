//! Adapters: functions that a statepoint calls in place of its callee.
//!
//! LLVM's back end crashes on a statepoint whose result has an x87 value after any other, as three
//! doubles do. The statepoint calls an adapter instead, which makes the plain call and stores its
//! result. The adapter's frame has no roots. A native call has one too, for [`transition`].

use gc_mlir_dialects::ir::{Attribute, Builder, Callee, Op, Type, Value};

use super::transition;
use crate::model::{Access, Build, Kind, Meaning, NewCall, TRANSITION, attr, define_function};

/// A function to define, which takes the arguments, any pins, the callee, and a slot for the result.
pub struct Adapter<'c> {
    name: Attribute<'c>,
    parameters: Vec<(Type<'c>, Attribute<'c>)>,
    result: Option<Type<'c>>,
    variadic: Option<Attribute<'c>>,
    convention: Option<Attribute<'c>>,
    /// How many objects it pins, if it makes a native call.
    pins: Option<usize>,
}

impl<'c> Adapter<'c> {
    /// Makes `call` a call of the adapter `name`, which leaves the result of `target` in `slot`.
    /// If it is a `native` call, the references among its transition operands are pinned.
    pub fn divert(
        call: &mut NewCall<'c>,
        name: &[u8],
        [target, slot]: [Value<'c>; 2],
        native: bool,
    ) -> Self {
        let context = target.ty().context();
        call.callee = Callee::Direct(context.symbol(name));
        let bundles = call.bundles.extract_if(.., |bundle| native && bundle.0 == TRANSITION);
        let pins = Vec::from_iter(
            bundles.flat_map(|bundle| bundle.1).filter(|it| it.ty().is_gc_operand()),
        );
        let added = pins.iter().copied().chain([target, slot]);
        call.arguments.extend(added.map(|pointer| (pointer, context.dictionary([]))));
        let convention = call.attribute(attr::CCONV);
        [attr::CCONV, attr::TAIL_CALL_KIND, attr::RES_ATTRS]
            .into_iter()
            .for_each(|name| call.drop_attribute(name));
        Self {
            name: context.string(name),
            parameters: call.arguments.iter().map(|&(value, own)| (value.ty(), own)).collect(),
            result: call.result.take(),
            variadic: call.variadic.take(),
            convention,
            pins: native.then_some(pins.len()),
        }
    }

    pub fn define(self, module: Op<'c>) {
        let context = module.context();
        let (types, dictionaries): (Vec<_>, Vec<_>) = self.parameters.into_iter().unzip();
        let entry = define_function(module, self.name, context.llvm_function_type(&types, None));
        let (function, values) = (entry.parent(), Vec::from_iter(entry.arguments()));
        function.mark(attr::NO_INLINE);
        function.set_attribute(attr::ARG_ATTRS, context.array(&dictionaries));
        let (arguments, &[target, slot]) = values.split_last_chunk().expect("`divert` adds two");
        let (arguments, pins) = arguments.split_at(arguments.len() - self.pins.unwrap_or(0));
        let call = NewCall {
            arguments: arguments.iter().copied().zip(dictionaries).collect(),
            result: self.result,
            variadic: self.variadic,
            attributes: Vec::from_iter(self.convention.map(|convention| (attr::CCONV, convention))),
            ..NewCall::of(Callee::Indirect(target))
        };
        let builder = Builder::at_end(entry, function.location());
        let (result, builder) = match self.pins {
            Some(_) => transition::build(function, entry, call, pins),
            None => (call.build(builder).results().next(), builder),
        };
        result.into_iter().for_each(|result| builder.store(result, slot, Access::Plain));
        builder.perform(Kind::Return, &[]);
    }
}
