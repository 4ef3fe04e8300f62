//! Lowers what stands at the level of the module: global roots and strategies.

use std::collections::BTreeSet;

use gc_mlir_dialects::ir::{Attribute, Op};

use super::{pads, statepoint::Needs};
use crate::model::{
    Dialect, Kind, LLVM_STRATEGIES, Meaning, Program, STATEPOINT_INTRINSIC, UNTOUCHED, attr,
    define, directives, runtime, strategy_name,
};

/// Also defines what the lowered functions need.
pub fn lower<'c>(program: &Program<'c>, needs: Vec<Needs<'c>>) {
    let (module, context) = (program.module, program.module.context());
    let supply = |name: &str, text: &str| {
        if program.symbol(context.symbol(name)).is_none() {
            define(module, context.symbol(name), text);
        }
    };
    if needs.iter().any(|needs| needs.intrinsic) {
        supply(STATEPOINT_INTRINSIC[0], STATEPOINT_INTRINSIC[1]);
    }
    for trampoline in BTreeSet::from_iter(needs.iter().flat_map(|needs| &needs.trampolines)) {
        supply(&trampoline.name(), &trampoline.definition());
    }
    pads::define(program, needs.iter().filter_map(|needs| needs.pads));
    needs.into_iter().flat_map(|needs| needs.adapters).for_each(|adapter| adapter.define(module));

    if !program.functions.is_empty() && program.functions.iter().all(|it| !it.strategy.follows_llvm)
    {
        module.mark(attr::COMPACT_MAPS);
    }
    for function in &program.functions {
        function
            .op
            .set_attribute(attr::LLVM_STRATEGY, context.string(function.strategy.llvm_collector));
        function.op.remove_attribute(attr::STRATEGY);
    }
    for op in module.children() {
        match (op.kind(), op.symbol()) {
            (Kind::Global, Some(name)) => replace(op, name, &runtime::root(op)),
            (Kind::Strategy, _) => op.erase(),
            _ if op.dialect() == Dialect::Llvm && op.traits().function => respell_attributes(op),
            _ => {}
        }
    }
    module.remove_attribute(attr::STRATEGY);
}

/// Replaces a symbol with the one in `text`, under `name` and at its own location.
fn replace<'c>(old: Op<'c>, name: Attribute<'c>, text: &str) {
    let new = define(old.block().parent(), name, text);
    new.set_location(old.location());
    new.move_before(old);
    old.erase();
}

/// Puts what is left of the dialect's attributes into LLVM's spelling.
fn respell_attributes(function: Op) {
    if function.has(attr::LEAF) || function.has(attr::INFERRED_LEAF) {
        directives::add(function, directives::LEAF);
    }
    // LLVM refuses a collector that it does not know, even on a declaration.
    match strategy_name(function)
        .filter(|it| UNTOUCHED.contains(it) || LLVM_STRATEGIES.contains(it))
    {
        Some(name) => function.set_attribute(attr::LLVM_STRATEGY, function.context().string(name)),
        None => function.remove_attribute(attr::LLVM_STRATEGY),
    }
    use attr::{CALLBACK, INFERRED_LEAF, LEAF, NATIVE, PLACED, REMEMBERED, STRATEGY};
    for name in [LEAF, INFERRED_LEAF, PLACED, STRATEGY, CALLBACK, NATIVE, REMEMBERED] {
        function.remove_attribute(name);
    }
}
