//! Adapters: functions that a statepoint calls in place of its callee.
//!
//! LLVM's back end crashes on a statepoint whose result has such a value after any other, as three
//! doubles do. The statepoint calls an adapter instead, which makes the plain call and stores its
//! result. The adapter's frame has no roots. A native call has one too, for [`transition`].

use gc_mlir_dialects::ir::{Attribute, Builder, Callee, NewOp, Op, Type, Value};

use super::{call::Call, transition};
use crate::{expand::bundled::append, ir::BuildLlvm, program::body_of};

/// Scalar floats after this many floats or vectors are returned in x87 registers.
const SSE_RESULTS: usize = 2;

/// Whether a result of this type, returned in registers, needs an adapter.
pub fn is_needed(result: Type) -> bool {
    let (mut open, mut floats) = (vec![(result, 1)], 0usize);
    while let Some((ty, copies)) = open.pop() {
        match ty.float_width() {
            Some(80) if ty != result => return true,
            Some(_) => floats = floats.saturating_add(copies),
            None => {
                let copies = copies.saturating_mul(ty.array_length().unwrap_or(1));
                let members = ty.members();
                // A vector of integers may take the same registers.
                if ty != result && members.len() == 1 && ty.array_length().is_none() {
                    floats = floats.saturating_add(copies.saturating_mul(SSE_RESULTS));
                }
                open.extend(members.into_iter().map(|member| (member, copies)));
            }
        }
    }
    floats > SSE_RESULTS
}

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
        call: &mut Call<'c>,
        name: &[u8],
        [target, slot]: [Value<'c>; 2],
        native: bool,
    ) -> Self {
        let context = target.ty().context();
        call.callee = Callee::Direct(context.symbol(name));
        let bundles = call.bundles.extract_if(.., |bundle| native && bundle.0 == "gc-transition");
        let pins = Vec::from_iter(
            bundles.flat_map(|bundle| bundle.1).filter(|it| it.ty().is_gc_operand()),
        );
        let added = pins.iter().copied().chain([target, slot]);
        call.arguments.extend(added.map(|pointer| (pointer, context.dictionary([]))));
        let convention = call.attribute("CConv");
        call.attributes
            .retain(|(name, _)| !matches!(*name, "CConv" | "TailCallKind" | "res_attrs"));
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
        let empty = "llvm.func internal @adapter() attributes {no_inline} { llvm.return }";
        let empty = context.parse_module(empty);
        let function = append(module, empty.children().next().expect("it has a function"));
        let (types, dictionaries): (Vec<_>, Vec<_>) = self.parameters.into_iter().unzip();
        function.set_attribute("sym_name", self.name);
        function.set_attribute(
            "function_type",
            context.llvm_function_type(&types, None).to_attribute(),
        );
        function.set_attribute("arg_attrs", context.array(&dictionaries));

        let entry = body_of(function).and_then(|body| body.entry()).expect("it has a body");
        let values: Vec<Value> =
            types.iter().map(|&ty| entry.add_argument(ty, function.location())).collect();
        let (arguments, &[target, slot]) = values.split_last_chunk().expect("`divert` adds two");
        let (arguments, pins) = arguments.split_at(arguments.len() - self.pins.unwrap_or(0));
        let call = Call {
            arguments: arguments.iter().copied().zip(dictionaries).collect(),
            result: self.result,
            variadic: self.variadic,
            attributes: Vec::from_iter(self.convention.map(|convention| ("CConv", convention))),
            ..Call::of(Callee::Indirect(target))
        };
        entry.terminator().into_iter().for_each(Op::erase);
        let builder = Builder::at_end(entry, function.location());
        let (result, builder) = match self.pins {
            Some(_) => transition::build(function, entry, call, pins),
            None => (call.build(builder).results().next(), builder),
        };
        result.into_iter().for_each(|result| builder.store(result, slot, &[]));
        builder.create(NewOp::named("llvm.return"));
    }
}
