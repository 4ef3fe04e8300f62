//! The runtime that programs built by gc-mlir link with. `include/gc_mlir.h` is its interface.
//!
//! It has two halves, which meet only at `Roots::update`: `roots` finds every reference that the
//! program holds and knows nothing about objects, and `heap` moves objects and knows nothing about
//! stacks.

#![allow(unsafe_code)]

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("the gc-mlir runtime supports x86-64 Linux only");

mod entry;
mod error;
mod heap;
mod mutator;
mod roots;
mod settings;
