//! Lowers what stands at the level of the module: layouts, global roots and strategies.

use gc_mlir_dialects::ir::{Attribute, Builder, Op};

use super::{
    pads,
    statepoint::{INTRINSIC, Needs},
};
use crate::{
    expand::bundled::append,
    place::PLACED,
    program::{
        LLVM_STRATEGY, Program, STRATEGY,
        leaves::{INFERRED_LEAF, LLVM_LEAF},
        strategy_name,
    },
};

/// An array of all global roots, which the runtime finds by this name.
const ROOT_SECTION: &str = "gc_mlir_roots";

/// Marks a lowered module whose runtime reads the compact maps, since no function follows LLVM.
pub const COMPACT_MAPS: &str = "gc_mlir.compact_maps";

pub fn lower<'c>(program: &Program<'c>, needs: Needs<'c>) {
    let (module, context) = (program.module, program.module.context());
    let declare = |name: &str, text: String| {
        if program.symbol(context.symbol(name)).is_none() {
            context.parse_module(&text).children().for_each(|op| _ = append(module, op));
        }
    };
    if needs.intrinsic {
        let ty = "(i64, i32, !llvm.ptr, i32, i32, ...) -> !llvm.token";
        declare(INTRINSIC, format!("llvm.func @{INTRINSIC}{ty}"));
    }
    for trampoline in &needs.trampolines {
        declare(&trampoline.name(), trampoline.definition());
    }

    pads::define(program, &needs.pads);
    needs.adapters.into_iter().for_each(|adapter| adapter.define(module));

    if program.functions.iter().all(|function| !function.strategy.follows_llvm)
        && !program.functions.is_empty()
    {
        module.set_attribute(COMPACT_MAPS, context.unit());
    }
    for function in &program.functions {
        let collector = context.string(function.strategy.llvm_collector);
        function.op.set_attribute(LLVM_STRATEGY, collector);
        function.op.remove_attribute(STRATEGY);
    }
    for op in module.children() {
        match (op.name().as_str(), op.symbol()) {
            ("gc.layout", Some(symbol)) => {
                replace(op, &descriptor(&program.layout(symbol).descriptor()))
            }
            ("gc.global", _) => replace(op, &root(op)),
            ("gc.strategy", _) => op.erase(),
            ("llvm.func", _) => respell_attributes(op),
            _ => {}
        }
    }
    module.remove_attribute(STRATEGY);
}

fn descriptor(words: &[u32]) -> String {
    let count = words.len();
    format!(
        "llvm.mlir.global internal constant @layout(dense<{words:?}> : tensor<{count}xi32>)
           {{alignment = 8}} : !llvm.array<{count} x i32>"
    )
}

fn root(global: Op) -> String {
    if global.inherent("external").is_some() {
        return "llvm.mlir.global external @root() : !llvm.ptr<1>".to_owned();
    }
    let linkage = match global.inherent("sym_visibility").and_then(Attribute::as_str) {
        None | Some("public") => "external",
        Some(_) => "internal",
    };
    format!(
        r#"llvm.mlir.global {linkage} @root(#llvm.zero)
             {{alignment = 8, section = "{ROOT_SECTION}"}} : !llvm.ptr<1>"#
    )
}

/// Replaces a symbol with the one in `text`, under its own name and location.
fn replace(old: Op, text: &str) {
    for op in old.context().parse_module(text).children() {
        let new = Builder::before(old).clone_op(op);
        new.set_location(old.location());
        new.set_attribute("sym_name", old.inherent("sym_name").expect("it is a symbol"));
    }
    old.erase();
}

/// Puts what is left of the dialect's attributes into LLVM's spelling.
fn respell_attributes(function: Op) {
    let context = function.context();
    if function.attribute("gc.leaf").is_some() || function.attribute(INFERRED_LEAF).is_some() {
        let passed = function.inherent("passthrough").into_iter().flat_map(Attribute::elements);
        let passed: Vec<Attribute> = passed.chain([context.string(LLVM_LEAF)]).collect();
        function.set_attribute("passthrough", context.array(&passed));
    }
    // LLVM refuses a collector that it does not know, even on a declaration.
    match strategy_name(function) {
        Some(name) if LLVM_COLLECTORS.contains(&name) => {
            function.set_attribute(LLVM_STRATEGY, context.string(name));
        }
        _ => function.remove_attribute(LLVM_STRATEGY),
    }
    for name in ["gc.leaf", INFERRED_LEAF, PLACED, STRATEGY] {
        function.remove_attribute(name);
    }
}

const LLVM_COLLECTORS: [&str; 5] =
    ["coreclr", "erlang", "ocaml", "shadow-stack", "statepoint-example"];
