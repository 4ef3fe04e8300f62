//! Tells the system's unwinder which landing pad a frame has.

use std::ffi::{c_int, c_void};

use crate::target::unwinder::{
    CONTINUE, FAILED, FORCED, HANDLER_FOUND, INSTALL_CONTEXT, PAD_REGISTERS, SEARCHING,
};
use crate::{stack::pads::Pad, target::mutator::Mutator};

unsafe extern "C" {
    fn _Unwind_GetLanguageSpecificData(context: *mut c_void) -> *const u8;
    fn _Unwind_GetRegionStart(context: *mut c_void) -> usize;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_SetIP(context: *mut c_void, address: usize);
    fn _Unwind_SetGR(context: *mut c_void, register: c_int, value: usize);
}

/// # Safety
///
/// Only the unwinder may call it.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_personality(
    _version: c_int,
    actions: c_int,
    _class: u64,
    exception: usize,
    context: *mut c_void,
) -> c_int {
    // SAFETY: the unwinder lends out the context, whose data is the table of its function.
    unsafe {
        let table = _Unwind_GetLanguageSpecificData(context);
        let start = _Unwind_GetRegionStart(context);
        let call = _Unwind_GetIP(context) - 1 - start;
        let Some(Pad { offset, selector, cleans_up }) = Pad::of(table, call) else {
            return FAILED;
        };
        // A thread that is being cancelled cannot be stopped from ending.
        let selector = if actions & FORCED != 0 { 0 } else { selector };
        if actions & SEARCHING != 0 {
            return if selector != 0 { HANDLER_FOUND } else { CONTINUE };
        }
        if selector == 0 && !cleans_up {
            return CONTINUE;
        }
        for (register, value) in PAD_REGISTERS.into_iter().zip([exception, selector]) {
            _Unwind_SetGR(context, register.into(), value);
        }
        Mutator::current().exception.set([exception, selector]);
        _Unwind_SetIP(context, start + offset);
    }
    INSTALL_CONTEXT
}
