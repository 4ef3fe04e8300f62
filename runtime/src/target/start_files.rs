//! The two frames without unwind tables that the system's start files put under a program's code.

use std::ffi::c_void;

use super::frame::{FRAME_POINTER, Frame, RETURN_ADDRESS, STACK_POINTER};

unsafe extern "C" {
    /// The stack pointer that the process began with.
    static __libc_stack_end: usize;
    fn __cxa_finalize(library: *mut c_void);
}

/// Turns `frame` into its caller if it is one of them, and says whether it was. `callee` is the
/// function that it has called.
///
/// # Safety
///
/// The frame must be live.
pub unsafe fn step(frame: &mut Frame, callee: usize) -> bool {
    let [stack, base] = [STACK_POINTER, FRAME_POINTER].map(|register| frame.address(register, 0));
    // The loader's entry point aligns that pointer to 16, and calls the libraries' constructors.
    // SAFETY: it is set before any constructor runs.
    if stack.abs_diff(unsafe { __libc_stack_end }) < 16 {
        frame.set(RETURN_ADDRESS, 0);
        return true;
    }
    // `__do_global_dtors_aux` runs a library's exit handlers. All that it saves is %rbp.
    let runs_exit_handlers = callee == __cxa_finalize as *const () as usize && stack == base;
    if runs_exit_handlers {
        // SAFETY: a frame pointer leads to the one before, and to the return address.
        let [outer_base, return_address] = unsafe { *(base as *const [usize; 2]) };
        frame.set(FRAME_POINTER, outer_base);
        frame.set(RETURN_ADDRESS, return_address);
        frame.set(STACK_POINTER, base + size_of::<[usize; 2]>());
    }
    runs_exit_handlers
}
