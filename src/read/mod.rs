//! Reading: MLIR as it is, and LLVM IR without loss.

mod format;
mod nesting;
mod raise;
mod strategies;

pub use format::Format;
use gc_mlir_dialects::{
    driver::{self, Validity},
    ir::{Edit, Location, Op},
    llvm::{self, Finding},
    pass::Reported,
};
use melior::{
    Context,
    ir::{Module, operation::OperationLike},
};

use crate::{
    diagnostic::{Diagnostic, report},
    edit::merge_reference_spaces,
    model::target::data_layout,
};

/// Reads and verifies a module. Diagnostics go to the context's handlers, under the file `name`.
pub fn read<'c>(
    context: &'c Context,
    name: &str,
    bytes: &[u8],
    format: Format,
) -> Result<Module<'c>, Reported> {
    if !format.is_llvm() {
        return read_mlir(context, name, bytes, format, Validity::Verified);
    } else if format.is_text() {
        nesting::check_text(context.into(), name, bytes, format)?;
    }
    let imported = llvm::import(context, bytes, name, data_layout::complete);
    report(imported.findings.into_iter().map(diagnose))?;
    let mut module = imported.module.ok_or(Reported)?;
    report(raise::run(Edit::of(&mut module).module()))?;
    module.as_operation().verify().then_some(module).ok_or(Reported)
}

fn read_mlir<'c>(
    context: &'c Context,
    name: &str,
    bytes: &[u8],
    format: Format,
    validity: Validity,
) -> Result<Module<'c>, Reported> {
    if format.is_text() {
        nesting::check_text(context.into(), name, bytes, Format::MlirText)?;
    }
    let module = driver::parse(context, bytes, name, validity).ok_or(Reported)?;
    if format == Format::MlirBytecode {
        nesting::check_regions(Op::of_module(&module))?;
    }
    Ok(module)
}

/// Adds to `module` those strategies of some MLIR files that it names, or that are `chosen` for it.
/// Each file comes with its name.
pub fn add_strategies<'c, 'f>(
    context: &'c Context,
    module: &mut Module<'c>,
    files: impl Iterator<Item = (&'f str, &'f [u8], Format)>,
    chosen: &[&str],
) -> Result<(), Reported> {
    for (name, bytes, format) in files {
        let source = read_mlir(context, name, bytes, format, Validity::Unknown)?;
        strategies::adopt(Edit::of(module).module(), Op::of_module(&source), chosen)?;
    }
    module.as_operation().verify().then_some(()).ok_or(Reported)?;
    // `--gc-prepare` does it once it has applied the choice.
    if chosen.is_empty() {
        merge_reference_spaces(Edit::of(module).module())?;
    }
    Ok(())
}

fn diagnose((finding, location, text): (Finding, Location<'_>, String)) -> Diagnostic<'_> {
    match finding {
        Finding::Invalid => {
            Diagnostic::error(location, text, "correct the input: it is not valid LLVM IR")
        }
        Finding::MeaningLost => {
            let help = "the program would differ without it: write it another way, or move it \
                        to a module that LLVM compiles alone";
            Diagnostic::error(location, format!("cannot keep {text}"), help)
        }
        Finding::HintLost => {
            let help = "the program means the same without it";
            Diagnostic::error(location, format!("dropped {text}"), help).only_warn()
        }
    }
}
