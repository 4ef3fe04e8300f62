//! The objects that MLIR's `ExecutionEngine` has loaded. It has no hook for that, but it lists them
//! for debuggers, in the form that GDB's manual gives under "JIT Compilation Interface".

use std::{
    ptr, slice,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

/// `jit_descriptor`.
#[repr(C)]
pub struct List {
    version_and_action: [u32; 2],
    latest: *const Entry,
    first: *const Entry,
}

/// `jit_code_entry`.
#[repr(C)]
struct Entry {
    next: *const Entry,
    previous: *const Entry,
    start: *const u8,
    size: usize,
}

static LIST: AtomicPtr<List> = AtomicPtr::new(ptr::null_mut());

/// Has [`objects`] read this list from now on.
///
/// # Safety
///
/// It must last, and not change while the runtime looks at what code is loaded.
pub unsafe fn follow(list: *mut List) {
    LIST.store(list, Relaxed);
}

/// The bytes of each object, which are to be copied at once.
pub(super) fn objects() -> impl Iterator<Item = &'static [u8]> {
    // SAFETY: the caller of `follow` vouches for the list.
    unsafe {
        let first = LIST.load(Relaxed).as_ref().and_then(|list| list.first.as_ref());
        std::iter::successors(first, |entry| entry.next.as_ref())
            .map(|entry| slice::from_raw_parts(entry.start, entry.size))
    }
}
