//! `gc-mlir run --jit`: gathers a program for the JIT, which needs no linker.

use std::{ffi::OsString, path::Path, process::ExitCode, thread};

use gc_mlir::commands::Destination;
use gc_mlir_dialects::llvm;
use gc_mlir_jit::{Error, program::Program};

use super::{Build, collector, link::Linker, status_of};
use crate::{failure::Failure, report};

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|it| ending == *it))
}

impl Build {
    /// Compiles the inputs, for [`run`].
    pub fn for_jit(&self, arguments: Vec<OsString>) -> Result<Program, Failure> {
        collector::libraries(self.collector)?;
        if let Some(archive) = self.inputs.iter().find(|input| ends_in(input, &["a"])) {
            let name = archive.display();
            return Err(Failure::Usage(format!(
                "--jit takes no archive: name the objects of {name}"
            )));
        }
        let (mut objects, mut libraries) = (Vec::new(), Vec::new());
        let level = self.flags.options().level;
        let checked = thread::scope(|scope| {
            _ = thread::Builder::new().spawn_scoped(scope, || llvm::warm_up(level));
            self.checked_objects(Destination::Jit)
        });
        for (input, bytes) in checked? {
            if ends_in(input, &["so"]) {
                libraries.push(Linker::locate(input)?);
            } else if ends_in(input, &["c", "s"]) {
                objects.push(Linker::new()?.compile(input)?);
            } else {
                objects.push(bytes);
            }
        }
        let arguments = [self.inputs[0].clone().into()].into_iter().chain(arguments).collect();
        Ok(Program { collector: self.collector, objects, libraries, arguments })
    }
}

/// Runs a program, and ends as `gc-mlir run` does. No other thread may be left.
pub fn run(program: Program) -> Result<ExitCode, Failure> {
    let report = |error: Error| {
        report::print(&Failure::Load(error));
        1
    };
    let launch = |reason| Failure::Launch { program: "the program".to_owned(), reason };
    Ok(status_of(program.run(report).map_err(launch)?))
}
