//! Fibers, and the C library's way of switching stacks, which hides them.

use std::{ffi::c_void, sync::Arc};

use crate::{
    stack::walker,
    support::{caller::keeping_errno, error::Fatal, lock},
    target::{
        anchor::{Anchor, with_anchor},
        stubs::{anchor_caller, fiber_start, swap_context},
        symbols::export_weakly,
    },
    threads::{Stack, Thread, WORLD, fibers, while_attached},
};

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_new_fiber(body: usize, size: usize) -> *const Stack {
    #[unsafe(naked)]
    extern "C" fn start() {
        fiber_start!(end)
    }
    extern "C" fn end(result: usize) -> ! {
        fibers::end(Thread::require_running(), result)
    }
    let fiber = while_attached(|_| fibers::new(start as *const () as usize, body, size));
    Arc::into_raw(fiber.unwrap_or_else(|fatal| fatal.exit()))
}

/// # Safety
///
/// `fiber` must not have been dropped, nor its thread have ended.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_switch(fiber: *const Stack, value: usize) -> usize {
    unsafe extern "C" fn switch(fiber: *mut c_void, value: usize, anchor: &Anchor) {
        // SAFETY: the caller vouches for the fiber, and the anchor is that of its own frame.
        unsafe { fibers::switch(Thread::require_running(), *anchor, &*fiber.cast(), value) }
    }
    anchor_caller!(switch)
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_current_fiber() -> *const Stack {
    Thread::require_running().stack()
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_fiber_has_ended(fiber: &Stack) -> i32 {
    fiber.has_ended().into()
}

/// # Safety
///
/// The fiber must not be used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_drop_fiber(fiber: *const Stack) {
    // SAFETY: the caller gives it up. Being attached keeps a collection from walking it.
    let dropped = (!fiber.is_null()).then(|| while_attached(|_| unsafe { fibers::remove(fiber) }));
    dropped.transpose().unwrap_or_else(|fatal| fatal.exit());
}

export_weakly!("swapcontext" = swapcontext);

/// No collection sees the stack that this leaves. It must not go on with stale references.
#[unsafe(naked)]
extern "C" fn swapcontext() {
    /// What cannot be a number of stops.
    const UNWATCHED: u64 = u64::MAX;
    extern "C" fn before() -> u64 {
        // A thread in a native call has said where its frames are.
        let is_running = Thread::current().is_some_and(|thread| !thread.is_safe());
        if is_running { keeping_errno(|| WORLD.stops()) } else { UNWATCHED }
    }
    extern "C" fn after(stops: u64) {
        if stops != UNWATCHED && stops != keeping_errno(|| WORLD.stops()) {
            // SAFETY: the anchor's frame is that of a caller of the closure.
            let look = |anchor: &_| unsafe { lock(walker()).finds_roots(anchor) };
            match while_attached(|_| with_anchor(look)) {
                Ok(false) => {}
                Ok(true) => Fatal::HiddenStack.exit(),
                Err(fatal) => fatal.exit(),
            }
        }
    }
    swap_context!(before, after)
}
