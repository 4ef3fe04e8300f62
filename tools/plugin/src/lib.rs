//! The entry points that `mlir-opt` looks for in a dialect plug-in and in a pass plug-in, and
//! the C API. They share a library so that a process that uses both has one copy of the dialect.

#![allow(unsafe_code, reason = "the entry points have fixed names")]

mod c_api;
mod jit;

use std::ffi::{c_char, c_void};

use gc_mlir_dialects::gc;

/// `DialectPluginLibraryInfo` or `PassPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo<Register> {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: Register,
}

fn info<Register>(register: Register) -> PluginInfo<Register> {
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
    PluginInfo { api_version: 1, name: c"gc-mlir".as_ptr(), version, register }
}

#[unsafe(export_name = "mlirGetDialectPluginInfo")]
extern "C" fn dialect_plugin() -> PluginInfo<unsafe extern "C" fn(*mut c_void)> {
    info(gc::register_in_host)
}

#[unsafe(export_name = "mlirGetPassPluginInfo")]
extern "C" fn pass_plugin() -> PluginInfo<extern "C" fn()> {
    extern "C" fn register() {
        gc_mlir::commands::register_own_passes();
    }
    info(register)
}
