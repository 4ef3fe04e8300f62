//! Adapters: functions that a statepoint calls in place of its callee.
//!
//! LLVM's back end gets many calls wrong as statepoints that it gets right as plain calls. Such a
//! statepoint calls an adapter, under C's convention and with no result. That makes the plain call
//! and stores its result. Its frame has no roots, and saves each register that the callee does not.
//! A native call has one too, for [`transition`].

use gc_mlir_dialects::ir::{Attribute, Builder, Callee, Op, Type, Value};

use super::{swift_errors, transition};
use crate::model::{
    Access, Build, Kind, NewCall, Program, TRANSITION, attr, define_function, directives,
    target::features,
};

/// A function to define, which takes the arguments, any pins, the callee, and a slot for the result.
pub struct Adapter<'c> {
    caller: Op<'c>,
    name: Attribute<'c>,
    parameters: Vec<(Type<'c>, Attribute<'c>)>,
    result: Option<Type<'c>>,
    variadic: Option<Attribute<'c>>,
    convention: Vec<(&'c str, Attribute<'c>)>,
    /// How many objects it pins, if it makes a native call.
    pins: Option<usize>,
}

impl<'c> Adapter<'c> {
    /// Makes `call` a call of the adapter `name`, which leaves the result of `target` in `slot`.
    /// If it is a `native` call, the references among its transition operands are pinned.
    pub fn divert(
        program: &Program<'c>,
        call: &mut NewCall<'c>,
        (caller, name): (Op<'c>, &[u8]),
        [target, slot]: [Value<'c>; 2],
        native: bool,
    ) -> Self {
        let context = target.ty().context();
        let saves_nothing = call.has_directive(program, directives::SAVES_NOTHING).then(|| {
            (attr::CALL_PASSTHROUGH, context.array(&[context.string(directives::SAVES_NOTHING)]))
        });
        call.callee = Callee::Direct(context.symbol(name));
        let bundles = call.bundles.extract_if(.., |bundle| native && bundle.0 == TRANSITION);
        let pins = Vec::from_iter(
            bundles.flat_map(|bundle| bundle.1).filter(|it| it.ty().is_gc_operand()),
        );
        let added = pins.iter().copied().chain([target, slot]);
        call.arguments.extend(added.map(|pointer| (pointer, context.dictionary([]))));
        let is_convention = |it: &mut (&str, _)| [attr::CCONV, attr::OTHER_CCONV].contains(&it.0);
        let convention =
            call.attributes.extract_if(.., is_convention).chain(saves_nothing).collect();
        [attr::TAIL_CALL_KIND, attr::RES_ATTRS].into_iter().for_each(|it| call.drop_attribute(it));
        // Only the real call passes them in any special way.
        let parameters = (call.arguments.iter_mut())
            .map(|(value, own)| (value.ty(), std::mem::replace(own, context.dictionary([]))));
        Self {
            caller,
            name: context.string(name),
            parameters: parameters.collect(),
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
        directives::forbid_inlining(function);
        // The frame must last: it has the saved registers, and a collector may be reading it.
        directives::forbid_tail_calls(function);
        features::inherit(function, self.caller);
        let (arguments, &[target, slot]) = values.split_last_chunk().expect("`divert` adds two");
        let (arguments, pins) = arguments.split_at(arguments.len() - self.pins.unwrap_or(0));
        let mut call = NewCall {
            arguments: arguments.iter().copied().zip(dictionaries).collect(),
            result: self.result,
            variadic: self.variadic,
            attributes: self.convention,
            ..NewCall::of(Callee::Indirect(target))
        };
        let builder = Builder::at_end(entry, function.location());
        let error = swift_errors::replace(&mut call, builder, |ty| builder.swift_error_slot(ty));
        let (result, builder) = match self.pins {
            Some(_) => transition::build(function, entry, call, pins),
            None => (call.build(builder).results().next(), builder),
        };
        result.into_iter().for_each(|result| builder.store(result, slot, Access::Plain));
        error.inspect(|error| error.copy_back(builder));
        builder.perform(Kind::Return, &[]);
    }
}
