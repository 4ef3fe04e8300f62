//! The functions of `include/gc-mlir-c/GcMlir.h` that are about a JIT. Their callers promise what those
//! of the others do.

#![allow(non_snake_case, reason = "the names follow MLIR's C API")]

use std::{ffi::c_void, ptr::NonNull};

use gc_mlir::Options;
use gc_mlir_dialects::mlir_sys::{MlirModule, MlirStringCallback, MlirStringRef};
use gc_mlir_jit::{Jit, ModuleId};

use crate::c_api::{Handle, bytes, reporting};

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirJitCreate(
    options: Handle<&Options>,
    error: MlirStringCallback,
    data: *mut c_void,
) -> Handle<Box<Jit>> {
    let jit =
        Jit::new(&options.0.cloned().unwrap_or_default()).map_err(|reason| reason.to_string());
    if let (Err(reason), Some(error)) = (&jit, error) {
        // SAFETY: the callback gets its own data, and a text that outlasts the call.
        unsafe {
            error(MlirStringRef { data: reason.as_ptr().cast(), length: reason.len() }, data)
        };
    }
    Handle(jit.ok().map(Box::new))
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirJitDestroy(_: Handle<Box<Jit>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirJitAdd(jit: Handle<&mut Jit>, module: MlirModule) -> u64 {
    // SAFETY: the module is the caller's.
    jit.0
        .and_then(|jit| unsafe { reporting(module, |module| jit.add(module)) })
        .map_or(0, |id| id.0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirJitDefine(
    jit: Handle<&mut Jit>,
    name: MlirStringRef,
    address: *const c_void,
) {
    if let Some(jit) = jit.0 {
        jit.define(&String::from_utf8_lossy(bytes(&name)), address);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirJitLookup(
    jit: Handle<&Jit>,
    name: MlirStringRef,
) -> Option<NonNull<c_void>> {
    jit.0?.lookup(&String::from_utf8_lossy(bytes(&name)))
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirJitUnload(jit: Handle<&mut Jit>, module: u64) {
    if let Some(jit) = jit.0 {
        jit.unload(ModuleId(module));
    }
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirJitFreeUnused(jit: Handle<&mut Jit>) -> usize {
    jit.0.map_or(0, Jit::free_unused)
}
