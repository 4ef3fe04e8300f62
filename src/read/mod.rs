//! Reading: MLIR as it is, and LLVM IR without loss.

mod format;
mod nesting;
mod raise;

pub use format::Format;
use gc_mlir_dialects::{
    driver,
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
    model::target::data_layout,
};

/// Reads and verifies a module. Diagnostics go to the context's handlers, under the file `name`.
pub fn read<'c>(
    context: &'c Context,
    name: &str,
    bytes: &[u8],
    format: Format,
) -> Result<Module<'c>, Reported> {
    if format.is_text() {
        nesting::check_text(context.into(), name, bytes, format)?;
    }
    if !format.is_llvm() {
        let module = driver::parse(context, bytes, name).ok_or(Reported)?;
        if format == Format::MlirBytecode {
            nesting::check_regions(Op::of_module(&module))?;
        }
        return Ok(module);
    }
    let imported = llvm::import(context, bytes, name, data_layout::complete);
    report(imported.findings.into_iter().map(diagnose))?;
    let mut module = imported.module.ok_or(Reported)?;
    report(raise::run(Edit::of(&mut module).module()))?;
    module.as_operation().verify().then_some(module).ok_or(Reported)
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
