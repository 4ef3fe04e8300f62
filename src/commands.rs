//! What the commands in `tools/` need from the library. It is not a stable interface.

use gc_mlir_dialects::ir::Edit;
use melior::{ir::Module, pass::PassManager};

pub use crate::{
    emit::llvm_ir,
    explain::{Account, Definition, LaterUse},
    model::{MARK_SECTION, Row, attr::ALLOW_UNSAFE, marks_in},
    pipeline::{PASSES, PIPELINE, register_own_passes, run_with as run_pipeline_with},
    read::{Format, read},
    verify::check_tokens,
};
use crate::{
    explain,
    pipeline::{self, Error, Options},
};

/// Runs the pipeline on `module` as far as the rewrite, through an empty pass manager, and has
/// `show` look at what happened to each function.
pub fn explain<R>(
    passes: &PassManager,
    module: &mut Module,
    options: &Options,
    show: impl FnOnce(&[Account]) -> R,
) -> Result<R, Error> {
    pipeline::run_until_placement(passes, module, options)?;
    let edit = Edit::of(module);
    let placements = pipeline::place_all(edit.module(), Default::default())?;
    Ok(show(&explain::watch(edit.module(), placements, pipeline::lifetimes)?))
}
