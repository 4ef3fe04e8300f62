//! How a command ends.

use std::{io, process::ExitCode, thread};

use gc_mlir_dialects::{llvm, pass::Reported};

use crate::report;

/// MLIR's parser, printer and verifier recurse on nesting. Untouched pages cost nothing.
const STACK_SIZE: usize = 512 << 20;

/// Why a command stops.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Failure {
    /// Bad input, which has been reported.
    #[error("the input has errors")]
    Reported,

    #[error("{0}")]
    #[diagnostic(help("--help lists the options"))]
    Usage(String),

    #[error("cannot read {path}: {reason}")]
    #[diagnostic(help("name a readable file, or - for standard input"))]
    Read { path: String, reason: io::Error },

    #[error("{0} is larger than 1 GiB")]
    #[diagnostic(help("split it into several modules"))]
    TooLarge(String),

    #[error("cannot write {path}: {reason}")]
    #[diagnostic(help("choose a path in a directory that exists and that you may write to"))]
    Write { path: String, reason: io::Error },

    #[error("cannot run {program}: {reason}")]
    #[diagnostic(help("linking needs a C compiler: install one, or name it in CC"))]
    Launch { program: String, reason: io::Error },

    #[error("{0}")]
    #[diagnostic(help("name a plug-in that is linked with the shared libMLIR of MLIR 22"))]
    Plugin(String),

    #[error("{path} was built for {built_for}, and cannot be linked with the {linked} collector")]
    #[diagnostic(help("build every part of the program with the same --collector"))]
    WrongCollector { path: String, built_for: &'static str, linked: &'static str },

    #[error(
        "the layout {name} has two shapes: {} in {}, and {} in {}",
        shapes[0].0, shapes[0].1, shapes[1].0, shapes[1].1
    )]
    #[diagnostic(help("declare it alike in both, rename one, or make one private"))]
    TwoShapes { name: String, shapes: Box<[(String, String); 2]> },

    #[error("cannot decode {path}: {reason}")]
    #[diagnostic(help(
        "name an object, a program or a shared library that this release can build"
    ))]
    Maps { path: String, reason: String },

    #[error("linking failed")]
    #[diagnostic(help(
        "a program needs a public function @main, and a definition of all that it declares: add \
         the files that have them, or pass -c to stop at an object"
    ))]
    Link,

    #[error("cannot load the program: {0}")]
    #[diagnostic(help(
        "a program needs a public function @main, and one definition of all that it declares: add the \
         files that have them"
    ))]
    Load(gc_mlir_jit::Error),

    #[error("the C compiler has refused {0}")]
    #[diagnostic(help("correct what it names above"))]
    NativeSource(String),
}

impl From<Reported> for Failure {
    fn from(_: Reported) -> Self {
        Self::Reported
    }
}

impl From<gc_mlir::Error> for Failure {
    fn from(error: gc_mlir::Error) -> Self {
        match error {
            gc_mlir::Error::Reported => Self::Reported,
            other => Self::Usage(other.to_string()),
        }
    }
}

/// Runs a command. Its status is 1 for bad input and 2 for a wrong command line.
pub fn run(command: impl FnOnce() -> Result<ExitCode, Failure> + Send) -> ExitCode {
    llvm::exit_on_fatal_errors();
    let mut command = Some(command);
    let mut once = || command.take().expect("it runs once")();
    let ended = thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, &mut once);
        // A panic has printed its own message.
        thread.map(|thread| thread.join().unwrap_or(Err(Failure::Reported)))
    });
    let outcome = ended.unwrap_or_else(|_| once());
    outcome.unwrap_or_else(|failure| {
        if !matches!(failure, Failure::Reported) {
            report::print(&failure);
        }
        ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
    })
}
