//! Handles, pins and weak references.

use gc_mlir_heap::contract::Strength;

use crate::{
    roots::handles::Handle,
    support::caller::keeping_errno,
    threads::{Thread, while_attached},
};

fn hold(object: usize, strength: Strength) -> Handle {
    Thread::require_running();
    keeping_errno(|| Handle::new(object, strength))
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_hold(object: usize) -> Handle {
    hold(object, Strength::Strong)
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_pin(object: usize) -> Handle {
    hold(object, Strength::Pinned)
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_weak(object: usize) -> Handle {
    hold(object, Strength::Weak)
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_get(handle: Handle) -> usize {
    if !handle.is_pinned() {
        Thread::require_running();
    }
    handle.get()
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_set(handle: Handle, object: usize) {
    Thread::require_running();
    handle.set(object);
}

/// # Safety
///
/// The handle must not be used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_release(handle: Option<Handle>) {
    // SAFETY: the caller gives the handle up. Being attached keeps a collection from running.
    while_attached(|_| handle.map(|handle| unsafe { handle.release() }));
}
