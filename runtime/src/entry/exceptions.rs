//! Throws and catches objects, through the system's unwinder.
//!
//! Cleanups run while an exception is in flight, and may collect, so it holds its object by a
//! handle.

use std::ffi::c_int;

use gc_mlir_heap::contract::Strength;

use crate::{
    roots::handles::Handle,
    support::{caller::keeping_errno, error::Fatal},
    target::stubs::call_in_turn,
    threads::{Thread, while_attached},
};

/// Tells our exceptions from those of other languages.
const CLASS: u64 = u64::from_be_bytes(*b"GCMLOBJ1");

/// `_Unwind_Exception`.
#[repr(C, align(16))]
struct Header {
    class: u64,
    destroy: unsafe extern "C" fn(c_int, *mut Header),
    /// The unwinder's. The first is null unless the unwinding is forced.
    private: [usize; 2],
}

#[repr(C)]
struct Exception {
    header: Header,
    object: Handle,
}

unsafe extern "C" {
    fn _Unwind_RaiseException(exception: *mut Header) -> c_int;
    fn _Unwind_Resume(exception: *mut Header) -> !;
    fn _Unwind_DeleteException(exception: *mut Header);
}

/// The unwinder must not pass through a frame of Rust's, which would abort.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn gc_mlir_throw(object: usize) -> ! {
    extern "C" fn wrap(object: usize) -> Box<Exception> {
        Thread::require_running();
        let header = Header { class: CLASS, destroy, private: [0; 2] };
        keeping_errno(|| {
            Box::new(Exception { header, object: Handle::new(object, Strength::Strong) })
        })
    }
    extern "C" fn give_up() -> ! {
        Fatal::Uncaught.exit()
    }
    call_in_turn!(wrap, _Unwind_RaiseException, give_up)
}

/// Frees an exception of ours, and returns its object.
///
/// # Safety
///
/// It must be one that `gc_mlir_throw` made, and not be used again.
unsafe fn unwrap(exception: *mut Header) -> usize {
    // SAFETY: the header starts a boxed `Exception`, which alone has the handle.
    unsafe { Box::from_raw(exception.cast::<Exception>()).object.release() }
}

/// Called when another language has caught the exception, perhaps inside a native call.
unsafe extern "C" fn destroy(_reason: c_int, exception: *mut Header) {
    // SAFETY: the unwinder passes the exception that this was stored in, once.
    while_attached(|_| unsafe { unwrap(exception) });
}

/// # Safety
///
/// `exception` must be what a landing pad was given, and not be used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_catch(exception: *mut Header) -> usize {
    // SAFETY: every language's exception starts with the header, and the class says whose it is.
    unsafe {
        if (*exception).class == CLASS {
            return keeping_errno(|| unwrap(exception));
        }
        // A cancelled thread gets here from a pad that cleans up too. It must go on ending.
        if (*exception).private[0] != 0 {
            _Unwind_Resume(exception);
        }
        _Unwind_DeleteException(exception);
    }
    0
}
