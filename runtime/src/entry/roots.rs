//! Roots for a collector of the program's own, and deopt state.

use std::{cell::RefCell, ffi::c_void};

use gc_mlir_heap::contract::Forward;

use crate::{
    maps::Run,
    roots::{Pause, thread_locals},
    stack::{deopt, walker},
    support::{
        caller::{keeping_errno, without_cancellation},
        lock,
    },
    target::anchor::with_anchor,
    threads::{Thread, while_attached},
    weak::{Settlement, Tracer},
};

thread_local! {
    /// The pause that this thread has begun for its own collector.
    static PAUSE: RefCell<Option<Pause>> = const { RefCell::new(None) };
}

/// A collector that cannot say what has died.
struct KeepingAll<'a>(&'a mut dyn FnMut(usize) -> usize);

impl Tracer for KeepingAll<'_> {
    fn survivor(&mut self, object: usize) -> usize {
        self.0(object)
    }

    fn trace(&mut self, object: usize) -> usize {
        self.0(object)
    }
}

fn while_stopped(work: impl FnOnce()) {
    if PAUSE.with_borrow(Option::is_some) {
        return work();
    }
    while_attached(|thread| {
        thread.while_safe(|| {
            PAUSE.set(Some(Pause::begin()));
            without_cancellation(work);
            PAUSE.take().expect("it has just begun").end(None);
        })
    });
}

/// # Safety
///
/// `work` must accept `data`.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_stop_world(
    work: unsafe extern "C" fn(*mut c_void),
    data: *mut c_void,
) {
    // SAFETY: the caller gave the function together with its data.
    while_stopped(|| unsafe { work(data) });
}

/// # Safety
///
/// `forward` must accept `data`, and return each object's address.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_update_roots(forward: Forward, data: *mut c_void) {
    // SAFETY: the caller gave the function together with its data.
    let forward = &mut |object| unsafe { forward(object, data) };
    let mut update = |pause: &Pause| {
        pause.update_strong_roots(forward);
        Settlement::new(pause).advance(pause, &mut KeepingAll(forward), true);
    };
    while_stopped(|| PAUSE.with_borrow(|pause| update(pause.as_ref().expect("it has begun"))));
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_expect_pins() {
    Thread::current().inspect(|thread| thread.stack().may_have_pins.set(true));
}

/// # Safety
///
/// The words must be the calling thread's own variables, and hold references or null.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_add_thread_roots(start: usize, count: usize, stride: usize) {
    keeping_errno(|| thread_locals::add(Run { start, count, stride }));
}

/// # Safety
///
/// `frame` must be writable, and so must `capacity` values at `values`.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_read_frame(
    depth: usize,
    frame: *mut deopt::Summary,
    values: *mut deopt::Value,
    capacity: usize,
) -> bool {
    let mut take = |index, value| {
        if index < capacity {
            // SAFETY: the caller has room for it.
            unsafe { values.add(index).write(value) };
        }
    };
    // SAFETY: the anchor's frame is that of a caller of the closure.
    let read =
        |anchor: &_| unsafe { deopt::read_frame(&mut lock(walker()), (anchor, depth), &mut take) };
    let summary = while_attached(|_| with_anchor(read)).unwrap_or_else(|fatal| fatal.exit());
    // SAFETY: the caller has room for it.
    summary.map(|summary| unsafe { frame.write(summary) }).is_some()
}
