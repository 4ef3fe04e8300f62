//! The commands `gc-mlir-opt` and `gc-mlir`. This library is only their shared code.

mod build;
mod command;
mod compile;
mod excerpt;
mod explain;
mod failure;
mod files;
mod listing;
mod maps;
mod opt;
mod plugins;
mod progress;
mod report;
mod rules;
mod session;

pub use command::main as gc_mlir;
pub use opt::main as gc_mlir_opt;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
