//! `--gc-optimise`: what LLVM can no longer do once there are statepoints.
//!
//! LLVM inlines no statepoint's callee, turns no statepoint into a jump, and promotes no slot that
//! is a root. All else that it does works as well after the rewrite, so it is left for then, when it
//! cannot merge two addresses across a safepoint or make a derived pointer escape.

mod inlining;
mod recursion;

use gc_mlir_dialects::{
    ir::StructuredLowering,
    pass::{Invocation, Pass, Reported},
};

use crate::{
    diagnostic::report,
    place::Linkages,
    program::{Function, Program},
};

pub static PASS: Pass = Pass {
    name: "gc-optimise",
    description: "Promote stack slots that hold references, turn last calls into loops, and inline small functions",
    options: &[],
    nested_pipeline: "sroa,mem2reg",
    run,
};

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let programs = Program::all(invocation.module)?;
    if programs.iter().any(|program| program.map_functions(has_reference_slot).contains(&true)) {
        invocation.run_nested_pipeline()?;
    }
    let context = invocation.module.context();
    let (linkages, lowering) = (Linkages::new(context), StructuredLowering::new(context));
    for program in &programs {
        let outcomes =
            program.map_functions(|f| recursion::into_loop(program, f, &linkages, &lowering));
        report(outcomes.into_iter().filter_map(Result::err))?;
        inlining::run(program);
    }
    Ok(())
}

fn has_reference_slot(function: &Function) -> bool {
    let allocas = function.op.children().filter(|op| op.is("llvm.alloca"));
    let mut types = allocas.filter_map(|op| op.inherent("elem_type")?.as_type());
    types.any(|ty| function.strategy.holds_reference(ty))
}
