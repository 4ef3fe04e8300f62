//! The `gc` dialect, and every call that gc-mlir makes into MLIR and LLVM.
//!
//! This crate is internal to gc-mlir. It holds no analysis and takes no decision: it turns the C
//! API and the C++ shim into types that the rest of the project uses without `unsafe`.
//!
//! | Module | What it gives |
//! |---|---|
//! | [`ir`] | Handles to ops, blocks, values, types and attributes, and a builder |
//! | [`gc`] | Typed views of the dialect's ops |
//! | [`pass`] | MLIR passes written in Rust |
//! | [`driver`] | What a command needs: parsing, printing, pipelines, timing |
//! | [`messages`] | Diagnostics as text |
//! | [`llvm`] | LLVM IR, its optimiser, its x86-64 back end and its linker for JITs |

#![allow(unsafe_code)]

#[macro_use]
mod ffi;

pub mod driver;
pub mod gc;
pub mod ir;
pub mod llvm;
pub mod messages;
pub mod pass;

pub use mlir_sys;
