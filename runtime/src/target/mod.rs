//! All that is particular to x86-64 and ELF.

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("the gc-mlir runtime supports x86-64 Linux only");

pub mod anchor;
pub mod exports;
pub mod file;
pub mod frame;
pub mod image;
pub mod loaded;
pub mod memory;
pub mod mutator;
pub mod notes;
pub mod overflow;
pub mod stacks;
pub mod start_files;
pub mod stubs;
pub mod symbols;
pub mod unwinder;
