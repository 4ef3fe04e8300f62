//! A native call that the runtime makes itself, and that cancellation or an exception may end.

use std::ffi::{c_int, c_void};

use super::{Caller, Thread};
use crate::target::{
    stubs::call_under_personality,
    unwinder::{CLEANING_UP, CONTINUE},
};

/// What is called.
pub type Function = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

/// Calls `function` while the calling thread is safe.
///
/// # Safety
///
/// `function` must accept `data`. If it unwinds, nothing in the callers' frames is dropped.
pub unsafe fn call(function: Function, data: *mut c_void) -> *mut c_void {
    // SAFETY: the caller gave the function together with its data.
    Thread::running(Caller::Any).while_safe(|| unsafe { call_watched(data, function) })
}

/// The runtime is built to abort on a panic, so its own frames can have no cleanups.
#[unsafe(naked)]
unsafe extern "C" fn call_watched(data: *mut c_void, function: Function) -> *mut c_void {
    call_under_personality!(leave_on_unwind)
}

/// The unwinder calls this before it gives up the frame, so the anchor is good while it waits.
extern "C" fn leave_on_unwind(_version: c_int, actions: c_int) -> c_int {
    if let Some(thread) = Thread::current().filter(|_| actions & CLEANING_UP != 0) {
        thread.leave_native();
    }
    CONTINUE
}
