//! `gc-mlir-lsp`: MLIR's language server, with the dialects that the other commands know.

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use gc_mlir_dialects::driver::{self, PluginKind};

use crate::{failure, plugins, session};

/// A language server for MLIR with the gc dialect. An editor talks to it on standard input and output.
#[derive(Parser)]
#[command(name = "gc-mlir-lsp", version)]
struct Options {
    /// Load the dialects of a plug-in
    #[arg(long, value_name = "LIBRARY")]
    load_dialect_plugin: Vec<PathBuf>,

    /// How much to tell on standard error
    #[arg(long, value_name = "LEVEL", default_value = "error", value_parser = ["error", "info", "verbose"])]
    log: String,

    /// Some editors ask for what is the only way
    #[arg(long, hide = true)]
    stdio: bool,
}

/// Runs `gc-mlir-lsp` on the process's arguments.
pub fn main() -> ExitCode {
    failure::run(|| {
        let options = Options::parse();
        for path in &options.load_dialect_plugin {
            plugins::load(path, PluginKind::Dialects)?;
        }
        let log = format!("--log={}", options.log);
        let is_orderly = driver::serve_editor(&session::registry(), "gc-mlir-lsp", &[log]);
        Ok(if is_orderly { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
}
