//! The commands `gc-mlir`, `gc-mlir-opt` and `gc-mlir-lsp`. This library is only their shared code.

mod build;
mod command;
mod compile;
mod excerpt;
mod explain;
mod failure;
mod files;
mod listing;
mod lsp;
mod maps;
mod opt;
mod plugins;
mod progress;
mod report;
mod rules;
mod session;

pub use command::main as gc_mlir;
pub use lsp::main as gc_mlir_lsp;
pub use opt::main as gc_mlir_opt;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
