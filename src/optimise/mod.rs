//! `--gc-optimise`: what LLVM can no longer do once there are statepoints.
//!
//! LLVM inlines no statepoint's callee, and promotes no slot that is a root. All else that it does
//! works as well after the rewrite, so it is left for then, when it cannot merge two addresses
//! across a safepoint or make a derived pointer escape.

mod inlining;

use gc_mlir_dialects::pass::{Invocation, Pass, Reported};

use crate::program::{Function, Program};

pub static PASS: Pass = Pass {
    name: "gc-optimise",
    description: "Promote stack slots that hold references, and inline small managed functions",
    options: &[],
    nested_pipeline: "sroa,mem2reg",
    run,
};

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let programs = Program::all(invocation.module)?;
    if programs.iter().any(|program| program.map_functions(has_reference_slot).contains(&true)) {
        invocation.run_nested_pipeline()?;
    }
    programs.iter().for_each(inlining::run);
    Ok(())
}

fn has_reference_slot(function: &Function) -> bool {
    let allocas = function.op.children().filter(|op| op.is("llvm.alloca"));
    let mut types = allocas.filter_map(|op| op.inherent("elem_type")?.as_type());
    types.any(|ty| function.strategy.holds_reference(ty))
}
