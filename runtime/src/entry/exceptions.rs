//! What `gc.throw`, `gc.catch` and `llvm.resume` call.

use std::ffi::c_void;

use crate::{
    exceptions::{self, Header, exhaustion},
    support::{caller::keeping_errno, error::Fatal},
    target::{anchor::Anchor, stubs::anchor_caller},
    threads::{self, Thread},
};

#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn gc_mlir_throw(object: usize) -> ! {
    unsafe extern "C" fn throw(object: *mut c_void, _: usize, anchor: &Anchor) {
        Thread::require_running();
        // SAFETY: the anchor is that of the entry point's caller.
        unsafe { exceptions::throw(object.addr(), Fatal::Uncaught, anchor) }
    }
    anchor_caller!(throw)
}

/// # Safety
///
/// `exception` must be what a landing pad was given.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_resume(exception: *mut Header) -> ! {
    unsafe extern "C" fn resume(exception: *mut c_void, _: usize, anchor: &Anchor) {
        // SAFETY: the entry point's caller vouches for the exception, and has this anchor.
        unsafe { exceptions::resume(exception.cast(), anchor) }
    }
    anchor_caller!(resume)
}

/// # Safety
///
/// `exception` must be what a landing pad was given, and not be used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_catch(exception: *mut Header) -> usize {
    // SAFETY: the caller vouches for it.
    unsafe { exceptions::catch(exception) }
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_throw_when_exhausted(heap: usize, stack: usize) {
    Thread::require_running();
    keeping_errno(|| {
        exhaustion::choose([heap, stack]);
        (stack != 0).then(threads::keep_reserves);
    });
}
