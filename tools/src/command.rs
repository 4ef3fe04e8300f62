//! `gc-mlir`: its command line.

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use clap::Parser;
use gc_mlir_dialects::driver;
use gc_mlir_jit::program::Process;

use crate::{
    build::{self, Build},
    compile::Flags,
    explain,
    failure::{self, Failure},
    files::{self, Usage},
    maps, rules,
};

/// Compiles MLIR with managed references to x86-64 programs that have a moving collector.
#[derive(Parser)]
#[command(name = "gc-mlir", version)]
enum Action {
    /// Compile, and link with the runtime
    Build {
        #[command(flatten)]
        build: Build,

        /// Where to write [default: the first file's name, without its ending or with .o]
        #[arg(short, value_name = "OUT")]
        output: Option<PathBuf>,

        /// Stop at an object file
        #[arg(short = 'c')]
        object_only: bool,
    },
    /// Build in a temporary place, and run. GC_MLIR_STRESS=1 collects at every safepoint
    Run {
        #[command(flatten)]
        build: Build,

        /// Link in memory, with no C compiler or linker
        #[arg(long)]
        jit: bool,

        /// Arguments for the program
        #[arg(last = true, value_name = "ARGS")]
        arguments: Vec<OsString>,
    },
    /// Show each safepoint, why it is there, and what is live across it
    Explain {
        /// MLIR or LLVM IR; - is standard input
        #[arg(value_name = "FILE")]
        input: PathBuf,

        /// How to show it
        #[arg(long, value_name = "FORMAT", default_value = "text")]
        format: explain::Format,

        /// Where to write; - is standard output
        #[arg(short, value_name = "FILE", default_value = "-")]
        output: PathBuf,

        #[command(flatten)]
        flags: Flags,
    },
    /// Decode the stack maps of an object, a program or a shared library
    Maps {
        /// An ELF file; - is standard input
        #[arg(value_name = "BINARY")]
        input: PathBuf,
    },
    /// Write the runtime's libraries to DIR/lib and its header to DIR/include, to link by hand
    Runtime {
        #[arg(value_name = "DIR")]
        prefix: PathBuf,
    },
    /// Test or list rewrite rules
    #[command(subcommand)]
    Rules(rules::Action),
}

/// Runs `gc-mlir` on the process's arguments.
pub fn main() -> ExitCode {
    let action = Action::parse();
    let jit = match &action {
        Action::Run { build, jit: true, arguments } => Some(build.start_jit(arguments)),
        _ => None,
    };
    failure::run(|| act(action, jit.transpose()?))
}

fn act(action: Action, jit: Option<Process>) -> Result<ExitCode, Failure> {
    gc_mlir::commands::register_pipeline();
    driver::apply_upstream_options("gc-mlir", &[]).map_err(Failure::Usage)?;
    match &action {
        Action::Build { build, .. } | Action::Run { build, .. } => build.flags.load_plugins()?,
        Action::Explain { flags, .. } => flags.load_plugins()?,
        _ => {}
    }
    match action {
        Action::Build { build, output, object_only: true } => {
            build.write_objects(output.as_deref())?
        }
        Action::Build { build, output, .. } => build.write_program(output)?,
        Action::Run { build, arguments, .. } => {
            return jit.map_or_else(|| build.run(&arguments), |process| build.run_in(process));
        }
        Action::Explain { input, format, output, flags } => {
            let mut read = flags.reading.strategies.iter().chain([&input]);
            read.try_for_each(|path| files::refuse_to_overwrite(path, &output))?;
            files::write(&output, flags.explain(&input, format)?.as_bytes(), Usage::Data)?
        }
        Action::Maps { input } => {
            files::write("-".as_ref(), maps::describe(&input)?.as_bytes(), Usage::Data)?
        }
        Action::Runtime { prefix } => build::write_runtime(&prefix)?,
        Action::Rules(action) => action.run()?,
    }
    Ok(ExitCode::SUCCESS)
}
