//! Why a command fails.

use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {reason}", path.display())]
    Io { action: &'static str, path: PathBuf, reason: io::Error },
    #[error("{0}")]
    Text(#[from] wast::Error),
    /// The module is malformed or invalid, or uses a proposal that is not covered.
    #[error("{0}")]
    Invalid(#[from] wasmparser::Error),
    #[error("cannot import \"{}\" from \"{}\": {reason} (at offset {offset:#x})", name.escape_debug(), module.escape_debug())]
    Unlinkable { module: String, name: String, reason: &'static str, offset: u64 },
    #[error("{0}")]
    Unsupported(String),
    #[error("the module could not be compiled, which is a bug in gc-mlir-wasm: {0}")]
    Compiler(#[from] gc_mlir::Error),
    #[error("the program could not be linked")]
    Linker,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// For `map_err`.
    pub fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |reason| Self::Io { action, path: path.into(), reason }
    }
}
