//! `gc-mlir-wasm` compiles WebAssembly with GC to native programs. `docs/wasm.md` describes it.
//!
//! | Module | Job |
//! |---|---|
//! | [`command`], [`script`] | Make a program of a WASI command, or of a test script |
//! | [`instantiate`], [`link`], [`constants`] | Add an instance of a [`module`] to a [`program`] |
//! | [`function`], [`body`], [`types`] | Translate instructions and types |
//! | [`native`] | Hands the MLIR to gc-mlir |

mod body;
mod command;
mod constants;
mod error;
mod function;
mod instantiate;
mod link;
mod module;
mod native;
mod program;
mod script;
mod text;
mod trap;
mod types;

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    os::unix::process::{CommandExt, ExitStatusExt},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use clap::Parser;
use error::{Error, Result};
use native::Flags;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Compiles WebAssembly with GC to native programs
#[derive(Parser)]
#[command(version)]
enum Action {
    /// Print the MLIR of a WASI command
    Translate {
        /// A module, in binary or as text
        #[arg(value_name = "FILE")]
        input: PathBuf,
        /// Write it here
        #[arg(short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Compile a WASI command to a program
    Build {
        #[arg(value_name = "FILE")]
        input: PathBuf,
        /// Write the program here
        #[arg(short, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// Compile a WASI command, and run it
    Run {
        #[arg(value_name = "FILE")]
        input: PathBuf,
        #[command(flatten)]
        flags: Flags,
        /// The program's own arguments
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// Run scripts in the format of the specification's tests
    Wast {
        #[arg(value_name = "FILE", required = true)]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
}

fn main() -> ExitCode {
    let action = Action::parse();
    perform(&action).unwrap_or_else(|error| {
        match (&error, action) {
            (Error::Io { .. } | Error::Text(_), _) | (_, Action::Wast { .. }) => {
                eprintln!("error: {error}")
            }
            (
                _,
                Action::Translate { input, .. }
                | Action::Build { input, .. }
                | Action::Run { input, .. },
            ) => {
                eprintln!("error: {}: {error}", input.display());
            }
        }
        ExitCode::FAILURE
    })
}

fn perform(action: &Action) -> Result<ExitCode> {
    match action {
        Action::Translate { input, output } => {
            let context = native::context();
            let text = native::parse(&context, &translate(input, output.as_deref())?)?
                .as_operation()
                .to_string();
            match output {
                Some(path) => fs::write(path, text).map_err(Error::io("write", path))?,
                None => io::stdout()
                    .write_all(text.as_bytes())
                    .map_err(Error::io("write", "the output"))?,
            }
        }
        Action::Build { input, output, flags } => {
            flags.build(translate(input, Some(output))?, native::COMMAND, output)?
        }
        Action::Run { input, flags, arguments } => {
            let directory = native::scratch()?;
            let program = directory.path().join("program");
            flags.build(translate(input, None)?, native::COMMAND, &program)?;
            let status = Command::new(&program)
                .arg0(input)
                .args(arguments)
                .status()
                .map_err(Error::io("run", program))?;
            return Ok(ExitCode::from(
                status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8
            ));
        }
        Action::Wast { inputs, flags } => {
            let mut tally = script::Tally::default();
            inputs.iter().for_each(|path| script::run(path, flags, &mut tally));
            println!("{} passed, {} failed, {} skipped", tally.passed, tally.failed, tally.skipped);
            return Ok(ExitCode::from(u8::from(tally.failed > 0)));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn translate(input: &Path, output: Option<&Path>) -> Result<String> {
    let mut bytes = fs::read(input).map_err(Error::io("read", input))?;
    if output.is_some_and(|output| fs::canonicalize(output).ok() == fs::canonicalize(input).ok()) {
        return Err(Error::Unsupported(
            "the output would overwrite it: give -o another name".into(),
        ));
    }
    if !bytes.starts_with(b"\0asm") {
        bytes = module::parse_text(input, &bytes, |buffer, _| {
            wast::parser::parse::<wast::Wat>(buffer)?.encode()
        })?;
    }
    command::translate(&bytes)
}
