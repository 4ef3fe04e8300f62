//! The functions of the C++ shim, and helpers for calling C.

use std::{ffi::c_void, slice};

pub use mlir_sys::*;
pub use shim::*;

/// What `shim/Shim.h` declares.
#[allow(missing_docs, non_snake_case)]
mod shim {
    use llvm_sys::{
        prelude::{LLVMContextRef, LLVMModuleRef},
        target_machine::LLVMTargetMachineRef,
    };
    use mlir_sys::*;

    include!(concat!(env!("OUT_DIR"), "/shim.rs"));
}

/// Calls a C function that needs nothing but live handles and strings that outlast the call.
macro_rules! mlir {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: a handle wraps a live, non-null MLIR object, and where a function needs an object
        // of some kind or an index in range, the wrapper around this call has checked that.
        unsafe { $crate::ffi::$function($($argument),*) }
    };
}

pub fn string_ref(bytes: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    let bytes = bytes.as_ref();
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

/// # Safety
///
/// The bytes of `string` must stay unchanged for `'a`.
pub unsafe fn bytes_of<'a>(string: MlirStringRef) -> &'a [u8] {
    if string.length == 0 {
        return &[];
    }
    // SAFETY: a string that is not empty points to `length` bytes, which the caller vouches for.
    unsafe { slice::from_raw_parts(string.data.cast(), string.length) }
}

/// Runs `call` with a callback and its data, and gathers what is written through them.
pub fn capture<T>(call: impl FnOnce(MlirStringCallback, *mut c_void) -> T) -> (T, Vec<u8>) {
    unsafe extern "C" fn append(string: MlirStringRef, data: *mut c_void) {
        // SAFETY: `data` is the vector below, and the string is copied before the call returns.
        unsafe { (*data.cast::<Vec<u8>>()).extend_from_slice(bytes_of(string)) }
    }
    let mut output = Vec::new();
    let result = call(Some(append), (&raw mut output).cast());
    (result, output)
}

/// A callback that is given one handle after another.
pub type Visit<T> = Option<unsafe extern "C" fn(T, *mut c_void)>;

/// Runs `call` with a callback and its data, and gathers what is passed through them.
pub fn gather<T, R>(call: impl FnOnce(Visit<T>, *mut c_void) -> R) -> (R, Vec<T>) {
    unsafe extern "C" fn push<T>(item: T, items: *mut c_void) {
        // SAFETY: `items` is the vector below.
        unsafe { (*items.cast::<Vec<T>>()).push(item) }
    }
    let mut items = Vec::new();
    (call(Some(push), (&raw mut items).cast()), items)
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl From<GcOperandRange> for std::ops::Range<usize> {
    fn from(range: GcOperandRange) -> Self {
        range.start..range.start + range.count
    }
}
