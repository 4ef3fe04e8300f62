//! `gc-mlir run --jit`: gives a program to the JIT, which needs no linker.

use std::{ffi::OsString, io, path::Path, process::ExitCode};

use gc_mlir::commands::Destination;
use gc_mlir_jit::program::{Process, Program};

use super::{Build, collector, link::Linker, status_of};
use crate::{failure::Failure, report};

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|it| ending == *it))
}

impl Build {
    /// Starts the process in which the program will run. There must be no other thread yet.
    pub fn start_jit(&self, arguments: &[OsString]) -> Result<Process, Failure> {
        collector::libraries(self.collector)?;
        if let Some(archive) = self.inputs.iter().find(|input| ends_in(input, &["a"])) {
            let name = archive.display();
            return Err(Failure::Usage(format!(
                "--jit takes no archive: name the objects of {name}"
            )));
        }
        let libraries = self.inputs.iter().filter(|input| ends_in(input, &["so"]));
        let program = Program {
            collector: self.collector,
            libraries: libraries.map(|path| Linker::locate(path)).collect::<Result<_, _>>()?,
            arguments: [&[self.inputs[0].clone().into()], arguments].concat(),
            report: |error| report::print(&Failure::Load(error)),
        };
        Process::start(program).map_err(not_launched)
    }

    /// Compiles the program, and has that process run it.
    pub fn run_in(&self, process: Process) -> Result<ExitCode, Failure> {
        let mut objects = Vec::new();
        for (input, bytes) in self.checked_objects(Destination::Jit)? {
            if ends_in(input, &["c", "s"]) {
                objects.push(Linker::new()?.compile(input)?);
            } else if !ends_in(input, &["so"]) {
                objects.push(bytes);
            }
        }
        process.run(&objects).map(status_of).map_err(not_launched)
    }
}

fn not_launched(reason: io::Error) -> Failure {
    Failure::Launch { program: "the program".to_owned(), reason }
}
