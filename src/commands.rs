//! What the commands in `tools/` need from the library. It is not a stable interface.

use std::sync::Once;

use gc_mlir_dialects::{
    ir::Op,
    pass::{Pass, Reported},
};

pub use crate::read::{Format, read};
pub use crate::{
    emit::{llvm_ir, object},
    tokens::check as check_tokens,
};
use crate::{
    expand::hooks,
    lower, place, predicates,
    program::{LLVM_STRATEGY, Program, STRATEGY, strategy, strategy_name},
    rewrite, simplify, verify,
};

/// Every pass, in the order in which a program goes through them.
pub static PASSES: [&Pass; 7] = [
    &place::PASS,
    &rewrite::PASS,
    &predicates::PASS,
    &simplify::PASS,
    &predicates::STRIP_PASS,
    &verify::PASS,
    &lower::PASS,
];

/// Registers the gc passes alone, for a host that has registered upstream's.
pub fn register_own_passes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| PASSES.iter().for_each(|pass| pass.register()));
}

/// Puts all functions under the strategy `name`, except those of collectors without statepoints.
pub fn override_strategy(module: Op, name: &str) {
    module.set_attribute(STRATEGY, module.context().string(name));
    for function in module.children().filter(|op| op.traits().function) {
        if !strategy_name(function).is_some_and(|own| strategy::UNTOUCHED.contains(&own)) {
            function.remove_attribute(STRATEGY);
            function.remove_attribute(LLVM_STRATEGY);
        }
    }
}

/// Lets a module under one of LLVM's strategies run on the bundled runtime, by defining the poll
/// and allocation functions that it lacks.
pub fn supply_missing_hooks(module: Op) -> Result<(), Reported> {
    Ok(Program::all(module)?.iter().try_for_each(hooks::supply_missing)?)
}
