//! The bundled collector's entry points. They are weak symbols, so that a program with a collector
//! of its own can define them and still link with the rest.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use gc_mlir_heap::{Layout, WORD};

use crate::{
    collector,
    exceptions::exhaustion,
    support::{caller::keeping_errno, error::Fatal, settings::Settings, statistics},
    target::{stubs::call_or_fail, symbols::export_weakly},
    threads::{Caller, Thread, while_attached},
};

export_weakly! {
    "gc_mlir_allocate_slow" = allocate_slow_or_throw,
    "gc_mlir_allocate" = allocate_or_throw,
    "gc_mlir_poll_slow" = poll_slow_or_throw,
    "gc_mlir_collect" = collect,
    "gc_mlir_remember" = remember,
    "gc_mlir_remember_slow" = remember,
    "gc_mlir_copy" = copy,
}

/// A result, or what has run out.
#[repr(C)]
struct Attempt(usize, Option<Box<Fatal>>);

impl From<Result<usize, Fatal>> for Attempt {
    fn from(result: Result<usize, Fatal>) -> Self {
        result.map_or_else(|fatal| Self(0, Some(Box::new(fatal))), |word| Self(word, None))
    }
}

/// Defines functions that throw once the frames of Rust's have returned.
macro_rules! throwing {
    ($($name:ident = $function:ident),*) => {$(
        #[unsafe(naked)]
        extern "C" fn $name() {
            call_or_fail!($function, exhaustion::raise)
        }
    )*};
}

throwing!(
    allocate_slow_or_throw = allocate_slow,
    allocate_or_throw = allocate,
    poll_slow_or_throw = poll_slow
);

extern "C" fn allocate_slow(size: usize) -> Attempt {
    take(Thread::running(Caller::Managed), size).into()
}

/// That many zero bytes.
fn take(thread: Thread, size: usize) -> Result<usize, Fatal> {
    // Code of earlier releases counts an allocation as a poll.
    thread.stop_if_asked();
    let mut buffer = thread.buffer().get();
    if size > buffer.free() {
        let object = keeping_errno(|| collector::get().allocate(thread, size));
        return object.inspect(|_| statistics::count_allocated(size as isize));
    }
    buffer.cursor += size;
    thread.buffer().set(buffer);
    Ok(buffer.cursor - size)
}

extern "C" fn allocate(layout: &Layout, length: usize) -> Attempt {
    let object = take(Thread::running(Caller::Any), layout.size_with(length));
    let (head, words) = ([(&raw const *layout).addr(), length], 1 + usize::from(layout.is_array()));
    // SAFETY: every object has room for a header, and an array for its length too.
    object.inspect(|&it| unsafe { (it as *mut usize).copy_from(head.as_ptr(), words) }).into()
}

extern "C" fn poll_slow() -> Attempt {
    let thread = Thread::running(Caller::Managed);
    if Settings::get().stress {
        keeping_errno(|| collector::get().stress(thread));
    } else {
        thread.stop_if_asked();
    }
    keeping_errno(|| if thread.is_out_of_stack() { Err(Fatal::StackFull) } else { Ok(0) }.into())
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
