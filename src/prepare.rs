//! `--gc-prepare`: fits a module to the way in which it is being built.

use gc_mlir_dialects::{
    ir::Op,
    pass::{Invocation, OptionKind, Pass, PassOption, Reported},
};

use crate::{
    expand::{collector, hooks},
    program::{self, LLVM_STRATEGY, Program, strategy, strategy_name},
};

const STRATEGY: PassOption = PassOption {
    name: "strategy",
    kind: OptionKind::Text,
    description: "Use this strategy, whatever the input names",
};

const COLLECTOR: PassOption = PassOption {
    name: "collector",
    kind: OptionKind::Text,
    description: "Build for this collector, whatever the input names",
};

pub static PASS: Pass = Pass {
    name: "gc-prepare",
    description: "Choose the strategy, and supply the bundled poll and allocation where it has none",
    options: &[STRATEGY, COLLECTOR],
    nested_pipeline: "",
    run,
};

fn run(invocation: &Invocation) -> Result<(), Reported> {
    if let Some(name) = invocation.text(&STRATEGY) {
        override_strategy(invocation.module, &name);
    }
    if let Some(name) = invocation.text(&COLLECTOR) {
        let module = invocation.module;
        module.set_attribute(collector::COLLECTOR, module.context().string(&name));
    }
    collector::Collector::of(invocation.module)?;
    Ok(Program::all(invocation.module)?.iter().try_for_each(hooks::supply_missing)?)
}

/// Puts all functions under the strategy `name`, except those of collectors without statepoints.
fn override_strategy(module: Op, name: &str) {
    module.set_attribute(program::STRATEGY, module.context().string(name));
    for function in module.children().filter(|op| op.traits().function) {
        if !strategy_name(function).is_some_and(|own| strategy::UNTOUCHED.contains(&own)) {
            function.remove_attribute(program::STRATEGY);
            function.remove_attribute(LLVM_STRATEGY);
        }
    }
}
