//! The bundled collector's entry points. They are weak symbols, so that a program with a collector
//! of its own can define them and still link with the rest.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use gc_mlir_heap::{Layout, WORD};

use crate::{
    collector,
    support::{caller::keeping_errno, settings::Settings},
    target::symbols::export_weakly,
    threads::{Caller, Thread, while_attached},
};

export_weakly! {
    "gc_mlir_allocate_slow" = allocate_slow,
    "gc_mlir_allocate" = allocate,
    "gc_mlir_poll_slow" = poll_slow,
    "gc_mlir_collect" = collect,
    "gc_mlir_remember" = remember,
    "gc_mlir_remember_slow" = remember,
    "gc_mlir_copy" = copy,
}

extern "C" fn allocate_slow(size: usize) -> usize {
    let thread = Thread::running(Caller::Managed);
    // Placement counts an allocation as a poll.
    thread.stop_if_asked();
    keeping_errno(|| collector::get().allocate(thread, size))
}

extern "C" fn allocate(layout: &Layout, length: usize) -> *mut usize {
    let (thread, size) = (Thread::running(Caller::Any), layout.size_with(length));
    thread.stop_if_asked();
    let mut buffer = thread.buffer().get();
    let object = if size <= buffer.limit - buffer.cursor {
        buffer.cursor += size;
        thread.buffer().set(buffer);
        buffer.cursor - size
    } else {
        keeping_errno(|| collector::get().allocate(thread, size))
    } as *mut usize;
    let head = [(&raw const *layout).addr(), length];
    // SAFETY: every object has room for a header, and an array for its length too.
    unsafe { object.copy_from(head.as_ptr(), if layout.is_array() { 2 } else { 1 }) };
    object
}

extern "C" fn poll_slow() {
    let thread = Thread::running(Caller::Managed);
    if Settings::get().stress {
        keeping_errno(|| collector::get().stress(thread));
    } else {
        thread.stop_if_asked();
    }
}

extern "C" fn collect() {
    while_attached(|thread| collector::get().collect(thread));
}

extern "C" fn remember(object: usize) {
    keeping_errno(|| collector::get().remember(Thread::require_running(), object));
}

/// An element-atomic copy. It moves pieces as wide as the alignment allows, up to a word, so that
/// another thread never sees part of a reference.
///
/// # Safety
///
/// Each base and offset must lead to `length` valid bytes.
unsafe extern "C" fn copy(
    to: usize,
    to_offset: usize,
    from: usize,
    from_offset: usize,
    length: usize,
) {
    let [to, from] = [to.wrapping_add(to_offset), from.wrapping_add(from_offset)];
    macro_rules! copy_as {
        ($atomic:ty) => {{
            let count = length / size_of::<$atomic>();
            let [to, from] = [to, from].map(|address| address as *const $atomic);
            // SAFETY: the caller vouches for both ranges, and they are aligned for this type.
            let step = |at| unsafe { (*to.add(at)).store((*from.add(at)).load(Relaxed), Relaxed) };
            // The ranges may overlap.
            if to < from { (0..count).for_each(step) } else { (0..count).rev().for_each(step) }
        }};
    }
    match (to | from | length | WORD).trailing_zeros() {
        0 => copy_as!(AtomicU8),
        1 => copy_as!(AtomicU16),
        2 => copy_as!(AtomicU32),
        _ => copy_as!(AtomicU64),
    }
}
