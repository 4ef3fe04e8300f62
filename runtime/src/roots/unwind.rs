//! Walks the stack with the system's unwinder.
//!
//! The frame size in a stack map is wrong when a call pushes arguments, is absent with a dynamic
//! alloca, and says nothing about native frames. Unwind tables are right in all three cases.

use std::ffi::{c_int, c_void};

use super::stack_map::{Register, Slot};
use crate::error::Fatal;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
    fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> usize;
}

/// A frame that is stopped in a call.
pub struct Frame(*mut c_void);

impl Frame {
    /// Where the call returns to. It is 0 past the outermost frame.
    pub fn return_address(&self) -> usize {
        // SAFETY: a `Frame` exists only while the unwinder lends out its context.
        unsafe { _Unwind_GetIP(self.0) }
    }

    /// What a register holds in this frame, if callees have to preserve it.
    pub fn preserved_register(&self, number: u16) -> Option<usize> {
        // SAFETY: as above; and the unwinder tracks %rbx, %rbp and %r12 to %r15.
        matches!(number, 3 | 6 | 12..=15).then(|| unsafe { _Unwind_GetGR(self.0, number.into()) })
    }

    /// The address of a slot in this frame.
    pub fn address_of(&self, slot: Slot) -> usize {
        // SAFETY: as above; and the unwinder tracks both registers, which callees preserve.
        let start = unsafe {
            match slot.register {
                // The callee's canonical frame address is the caller's stack pointer.
                Register::Rsp => _Unwind_GetCFA(self.0),
                Register::Rbp | Register::Rbx => _Unwind_GetGR(self.0, slot.register as c_int),
            }
        };
        start.wrapping_add_signed(slot.offset as isize)
    }
}

struct Walk<'a> {
    visit: &'a mut dyn FnMut(&Frame),
    last_address: usize,
}

/// Visits every frame of the calling thread, or fails: a walk that ends early would lose roots.
pub fn walk_stack(visit: &mut dyn FnMut(&Frame)) -> Result<(), Fatal> {
    extern "C" fn step(context: *mut c_void, walk: *mut c_void) -> c_int {
        const GO_ON: c_int = 0;
        // SAFETY: this is the `Walk` below, which nothing else uses meanwhile.
        let walk = unsafe { &mut *walk.cast::<Walk>() };
        let frame = Frame(context);
        walk.last_address = frame.return_address();
        (walk.visit)(&frame);
        GO_ON
    }

    let mut walk = Walk { visit, last_address: usize::MAX };
    // SAFETY: `step` gets the data that it expects, and only during this call.
    unsafe { _Unwind_Backtrace(step, (&raw mut walk).cast()) };
    match walk.last_address {
        0 => Ok(()),
        address => Err(Fatal::NoUnwindTable(address)),
    }
}
