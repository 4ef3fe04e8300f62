//! Lowers what calls the bundled runtime without being a safepoint: throws, catches, and the way
//! into and out of a callback. Also says in the object which collector it was built for.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Builder, Op, Value},
};

use crate::{
    diagnostic::Outcome,
    model::{
        Build, Collector, Dialect, Function, Hook, Kind, Meaning, NewCall, Pins, Program, Tagging,
        attr, define_like, is_native, runtime, symbol_in,
    },
};

/// Runs once the ops have LLVM's types.
pub fn lower<'c>(program: &Program<'c>) -> Outcome<'c> {
    let mut called = program.map_functions(lower_function).concat();
    called.sort_unstable();
    called.dedup();
    let (module, context) = (program.module, program.module.context());
    called.retain(|name| program.symbol(context.symbol(name)).is_none());
    let source = (!called.is_empty()).then(|| module.parse_beside(runtime::CALLS));
    for (name, source) in called.into_iter().filter_map(|name| Some((name, source?))) {
        define_like(module, context.symbol(name), symbol_in(source, name));
    }

    let is_bundled = |function: &Function| function.strategy.is_bundled(Hook::Allocate);
    let implied = program.functions.iter().any(is_bundled).then(Collector::default);
    if let Some(collector) = Collector::of(module)?.or(implied) {
        // Code that has been lowered before needs only the barriers that it now has.
        let [mark, plain] = [collector, Collector::default()].map(|it| context.string(&it.mark()));
        let lines = module.list(attr::MODULE_ASM);
        let lines =
            Vec::from_iter(lines.filter(|&line| line != mark && line != plain).chain([mark]));
        module.set_attribute(attr::MODULE_ASM, context.array(&lines));
    }
    module.remove_attribute(attr::COLLECTOR);
    announce_tagging(program)
}

/// Has the module tell the runtime how its words are tagged, as it is loaded.
fn announce_tagging<'c>(program: &Program<'c>) -> Outcome<'c> {
    let (module, tagging) = (program.module, program.tagging()?);
    if tagging == Tagging::LOW_BIT || !program.uses_bundled_runtime() {
        return Ok(());
    }
    let source = module.parse_beside(runtime::OBJECTS);
    let (last, location) =
        (module.children().last().expect("it has a strategy"), module.location());
    let parts = source.children().skip_while(|&op| op != symbol_in(source, runtime::USE_TAGGING));
    for part in parts.filter(|op| op.symbol().is_none_or(|name| program.symbol(name).is_none())) {
        let copy = Builder::before(last).clone_op(part);
        copy.set_location(location);
        if let Some(exit) = copy.children().next() {
            exit.set_location(location);
            let builder = Builder::before(exit);
            let masks = [tagging.number_bits, tagging.tag_bits].map(|it| builder.constant(64, it));
            NewCall::leaf(builder, runtime::USE_TAGGING, &masks, None);
        }
    }
    Ok(())
}

/// Returns the functions of [`runtime::CALLS`] that the lowered function needs.
fn lower_function<'c>(function: &Function<'c>) -> Vec<&'static str> {
    let is_callback = function.op.has(attr::CALLBACK);
    let mut called = Vec::new();
    let mut call = |builder, name, arguments: &[Value<'c>], result| {
        called.push(name);
        NewCall::leaf(builder, name, arguments, result)
    };
    let mut has_native_call = false;
    for (_, store) in Vec::from_iter(Pins::among(function.entry().ops()).covered()) {
        call(Builder::before(store), "gc_mlir_expect_pins", &[], None);
    }
    let is_ours =
        |op: &Op| op.dialect() == Dialect::Gc || (is_callback && op.kind() == Kind::Return);
    for op in Vec::from_iter(function.op.descendants().filter(is_ours)) {
        let name = match op.kind() {
            Kind::Throw => "gc_mlir_throw",
            Kind::Catch => "gc_mlir_catch",
            Kind::Return => {
                call(Builder::before(op), "gc_mlir_detach", &[], None);
                continue;
            }
            _ => {
                has_native_call |= Statepoint::of(op).is_some_and(is_native);
                continue;
            }
        };
        let result = op.results().next().map(Value::ty);
        op.replace_with(call(Builder::before(op), name, &[op.operand(0)], result).results());
    }
    if is_callback {
        call(function.prologue(), "gc_mlir_attach", &[], None);
    }
    if has_native_call {
        called.extend(["gc_mlir_enter_native", "gc_mlir_leave_native", "gc_mlir_personality"]);
    }
    called
}
