//! The programs that a pass works on, and what it has to say about the functions that it leaves out.

use gc_mlir_dialects::{ir::Op, pass::Reported};
use hashbrown::HashSet;

use crate::{
    diagnostic::{Diagnostic, report},
    model::{Hook, Program, first_stale_use, functions_in, is_declared_leaf, strategy_name},
};

/// Every symbol table in `root`, with a warning if no function is managed.
pub fn managed_in(root: Op<'_>) -> Result<Vec<Program<'_>>, Reported> {
    let programs = Program::all(root)?;
    if programs.iter().all(|program| program.functions.is_empty()) {
        let help = "use the gc dialect, or name a strategy with gc.strategy or garbageCollector";
        let message = "no function is managed, so there is nothing to do";
        report([Diagnostic::error(root.location(), message, help).only_warn()])?;
    }
    report(programs.iter().flat_map(overlooked_functions))?;
    Ok(programs)
}

/// Refuses the functions beside managed ones that have no strategy, but would need roots.
fn overlooked_functions<'c>(program: &Program<'c>) -> Vec<Diagnostic<'c>> {
    let Some(first) = program.functions.first() else { return Vec::new() };
    let strategies = program.functions.iter().map(|function| &function.strategy);
    let hooks =
        strategies.flat_map(|it| Hook::ALL.into_iter().filter_map(|hook| it.hook_symbol(hook)));
    let managed = program.functions.iter().map(|function| function.op);
    let seen: HashSet<Op> = managed.chain(hooks.filter_map(|hook| program.symbol(hook))).collect();
    let is_overlooked = |&function: &Op<'c>| {
        !seen.contains(&function)
            && strategy_name(function).is_none()
            && !is_declared_leaf(function)
    };
    let refusal = |function: Op<'c>| {
        let [_, call] = first_stale_use(function, |op| program.calls.needs_marking(op))?;
        let message = "this function has references and calls, but no strategy, so no roots";
        let help = "name a strategy on it or on the module, or declare it a leaf";
        let error = Diagnostic::error(function.location(), message, help);
        Some(first.unsafe_code(error.with_note(call.location(), "objects may move here")))
    };
    functions_in(program.module).filter(is_overlooked).filter_map(refusal).collect()
}
