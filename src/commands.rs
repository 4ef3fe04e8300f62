//! What the commands in `tools/` and the JIT need from the library. It is not a stable interface.

use gc_mlir_dialects::{
    ir::{Edit, Op},
    pass::Reported,
};
use melior::{ir::Module, pass::PassManager};

use crate::{
    diagnostic::report,
    explain, link,
    model::target::data_layout,
    pipeline::{self, Error, Options},
};
pub use crate::{
    emit::{Destination, llvm_ir},
    explain::{Account, Allocation, Definition, LaterUse},
    link::{Interface, Names},
    model::{MARK_SECTION, Row, attr::ALLOW_UNSAFE, layout_in, marks_in, target::loadable},
    pipeline::{
        PASSES, PIPELINE, register_own_passes, register_pipeline, run_with as run_pipeline_with,
    },
    read::{Format, add_strategies, read},
    verify::check_tokens,
};

/// Has `run` run any passes on `module` under the target's data layout, even if it states none.
pub fn under_target_layout<'c, R>(
    module: &mut Module<'c>,
    run: impl FnOnce(&mut Module<'c>) -> R,
) -> R {
    let is_lent = data_layout::lend(Edit::of(module).module());
    let result = run(module);
    if is_lent {
        data_layout::take_back(Edit::of(module).module());
    }
    result
}

/// Says that the functions with these names are the program's own, and not the C library's.
pub fn disown_library(module: &mut Module, own: &Names) {
    link::disown_library(Edit::of(module).module(), own);
}

/// Gives `module` the strategy that `options` name, which decides what is managed in it.
fn apply_strategy(module: &mut Module, options: &Options) {
    if let Some(name) = &options.strategy {
        pipeline::override_strategy(Edit::of(module).module(), name);
    }
}

/// What `module` assumes about other files, before it is compiled with `options`.
pub fn interface_of(module: &mut Module, options: &Options) -> Result<Interface, Reported> {
    apply_strategy(module, options);
    Ok(Interface::of_source(Op::of_module(module))?)
}

/// Refuses a module that would lose roots in a call of one of the `collecting` functions.
pub fn check_calls_of(
    module: &mut Module,
    options: &Options,
    collecting: &Names,
) -> Result<(), Reported> {
    apply_strategy(module, options);
    report(link::check(Op::of_module(module), collecting)?)
}

/// Runs the pipeline on `module` as far as the rewrite, through an empty pass manager, and has
/// `show` look at what happened to each function.
pub fn explain<R>(
    passes: &PassManager,
    module: &mut Module,
    options: &Options,
    show: impl FnOnce(&[Account]) -> R,
) -> Result<R, Error> {
    pipeline::run_until_optimising(passes, module, options)?;
    let edit = Edit::of(module);
    let rules = Vec::from_iter(options.rules.iter().filter_map(|path| path.to_str()));
    let removed =
        (options.level > 0).then(|| pipeline::optimise_all(edit.module(), Some(&rules), false));
    let allocations = explain::allocations(edit.module(), removed.transpose()?)?;
    let placements = pipeline::place_all(edit.module(), Default::default())?;
    Ok(show(&explain::watch(edit.module(), placements, allocations, pipeline::lifetimes)?))
}
