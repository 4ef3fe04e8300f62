//! Lowers what calls the bundled runtime without being a safepoint: throws, catches, and the way
//! into and out of a callback. Also says in the object which collector it was built for.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Builder, Callee, Op, Type, Value},
};

use super::call::Call;
use crate::{
    diagnostic::Outcome,
    expand::{
        barriers::REMEMBERED,
        bundled::append,
        collector::{COLLECTOR, Collector},
        native::{self, CALLBACK, NATIVE},
    },
    ir::BuildLlvm,
    program::{
        Function, Program,
        directives::PASSTHROUGH,
        leaves::LLVM_LEAF,
        strategy::{Hook, Provider},
    },
};

const MODULE_ASSEMBLY: &str = "llvm.module_asm";

/// Runs once the ops have LLVM's types.
pub fn lower<'c>(program: &Program<'c>) -> Outcome<'c> {
    let mut called = program.map_functions(lower_function).concat();
    called.sort_unstable();
    called.dedup();
    let (module, context) = (program.module, program.module.context());
    if !called.is_empty() {
        let is_missing = |symbol: Attribute<'c>| {
            program.symbol(symbol).is_none() && called.contains(&symbol.as_str().unwrap_or(""))
        };
        let source = context.parse_module(include_str!("runtime.mlir"));
        let missing = source.children().filter(|op| op.symbol().is_some_and(is_missing));
        missing.for_each(|declaration| _ = append(module, declaration));
    }

    let is_bundled = |f: &Function| f.strategy.hook(Hook::Allocate) == Some(Provider::Bundled);
    let implied = program.functions.iter().any(is_bundled).then(Collector::default);
    if let Some(collector) = Collector::of(module)?.or(implied) {
        // Code that has been lowered before needs only the barriers that it now has.
        let [mark, plain] = [collector, Collector::Semispace].map(|it| context.string(&it.mark()));
        let lines = module.attribute(MODULE_ASSEMBLY).into_iter().flat_map(Attribute::elements);
        let lines =
            Vec::from_iter(lines.filter(|&line| line != mark && line != plain).chain([mark]));
        module.set_attribute(MODULE_ASSEMBLY, context.array(&lines));
    }
    module.remove_attribute(COLLECTOR);
    for function in module.children().filter(|op| op.traits().function) {
        [CALLBACK, NATIVE, REMEMBERED].into_iter().for_each(|name| function.remove_attribute(name));
    }
    Ok(())
}

/// Returns the functions of `runtime.mlir` that the lowered function needs.
fn lower_function<'c>(function: &Function<'c>) -> Vec<&'static str> {
    let is_callback = function.op.attribute(CALLBACK).is_some();
    let mut called = Vec::new();
    let mut call = |builder, name, arguments: &[Value<'c>], result| {
        called.push(name);
        leaf_call(builder, name, arguments, result)
    };
    let mut has_native_call = false;
    let is_ours = |op: &Op| op.dialect() == "gc" || (is_callback && op.is("llvm.return"));
    for op in Vec::from_iter(function.op.descendants().filter(is_ours)) {
        let name = match op.name().as_str() {
            "gc.throw" => "gc_mlir_throw",
            "gc.catch" => "gc_mlir_catch",
            "llvm.return" => {
                call(Builder::before(op), "gc_mlir_detach", &[], None);
                continue;
            }
            _ => {
                has_native_call |= Statepoint::of(op).is_some_and(native::is_native);
                continue;
            }
        };
        let result = op.results().next().map(Value::ty);
        op.replace_with(call(Builder::before(op), name, &[op.operand(0)], result).results());
    }
    if is_callback {
        call(
            Builder::at_start(function.entry(), function.op.location()),
            "gc_mlir_attach",
            &[],
            None,
        );
    }
    if has_native_call {
        called.extend(["gc_mlir_enter_native", "gc_mlir_leave_native", "gc_mlir_personality"]);
    }
    called
}

/// Calls through an address, since the module may have declared the function with other types.
pub fn leaf_call<'c>(
    builder: Builder<'c>,
    name: &str,
    arguments: &[Value<'c>],
    result: Option<Type<'c>>,
) -> Op<'c> {
    let context = builder.context();
    let call = Call {
        arguments: arguments.iter().map(|&argument| (argument, context.dictionary([]))).collect(),
        result,
        attributes: vec![(PASSTHROUGH, context.array(&[context.string(LLVM_LEAF)]))],
        ..Call::of(Callee::Indirect(builder.address_of(context.symbol(name))))
    };
    call.build(builder)
}
