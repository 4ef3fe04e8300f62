//! `--gc-lower`: upstream's conversions, roots for what foreign ops become, and the lowering.

use gc_mlir_dialects::{
    ir::StructuredLowering,
    llvm,
    pass::{Invocation, Pass, PassOption, Reported},
};

use super::{
    passes::{DEBUG_INFO, verify_ops},
    rewrite::rewrite_program,
};
use crate::{
    analysis::Inventory,
    diagnostic::{all_or_report, report},
    expand, lower,
    model::{Program, target::data_layout},
    verify,
};

const FOR_RUNNER: PassOption =
    PassOption::flag("for-runner", "Write the module as mlir-runner needs it");

pub static PASS: Pass = Pass {
    name: "gc-lower",
    description: "Lower the whole module to the LLVM dialect",
    options: &[DEBUG_INFO, FOR_RUNNER],
    nested_pipeline: "gc-expand-upstream,lower-affine,convert-scf-to-cf,convert-to-llvm,\
                      reconcile-unrealized-casts",
    run: |invocation| {
        verify::check_tokens(invocation.module())?;
        // It stays, for whatever translates the result.
        data_layout::state(invocation.module());
        if convert(invocation)? {
            for program in lower::foreign::after_conversion(invocation.module())? {
                root_again(&program)?;
            }
            convert(invocation)?;
        }
        Program::all(invocation.module())?.iter().try_for_each(lower::run)?;
        if invocation.flag(&DEBUG_INFO) {
            llvm::add_line_tables(invocation.module());
        }
        if invocation.flag(&FOR_RUNNER) {
            lower::ready_for_runner(invocation.module());
        }
        lower::finish(invocation.module())
    },
};

/// Expands what is left, and runs upstream's conversions. Returns whether they met foreign ops.
fn convert(invocation: &mut Invocation) -> Result<bool, Reported> {
    let root = invocation.module();
    for program in &Program::all(root)? {
        expand::split_objects(program);
        let due = program.map_functions(|it| expand::survey(program, it, &Inventory::of(it)));
        let due = program.functions.iter().zip(all_or_report(due)?).filter(|it| it.1);
        expand::run(
            program,
            &Vec::from_iter(due.map(|it| it.0)),
            &StructuredLowering::new(root.context()),
        )?;
        lower::prepare(program)?;
    }
    if !root.descendants().any(lower::needs_conversion) {
        lower::spell_references(root);
        return Ok(false);
    }
    lower::erase_unreachable_blocks(root);
    let had_foreign_ops = lower::foreign::before_conversion(root)?;
    // A foreign op may insist on its types, until it has been converted.
    (!had_foreign_ops).then(|| lower::spell_references(root));
    invocation.run_nested_pipeline()?;
    had_foreign_ops.then(|| verify_ops(invocation.module())).transpose()?;
    lower::spell_references(invocation.module());
    Ok(had_foreign_ops)
}

/// Rewrites and verifies the functions whose foreign ops have become code.
fn root_again(program: &Program) -> Result<(), Reported> {
    report(rewrite_program(program, &Default::default())?.diagnostics)?;
    report(program.map_functions(|it| verify::root_faults(program, it)).into_iter().flatten())
}
