//! Attaching, spawning, joining, and native calls.

use std::{ffi::c_void, io, ptr};

use gc_mlir_heap::contract::Strength;

use crate::{
    roots::handles::Handle,
    support::{caller::keeping_errno, error::Fatal},
    target::{anchor::Anchor, stubs::anchor_caller},
    threads::{self, Caller, Thread, native},
};

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_attach() {
    threads::attach();
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_detach() {
    threads::detach();
}

/// What a new thread runs. The handle holds its argument, and then its result.
struct Job {
    body: extern "C" fn(usize) -> usize,
    value: Handle,
}

/// `gc_mlir_thread` in the C header.
struct Spawned {
    id: libc::pthread_t,
    value: Handle,
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_spawn(body: extern "C" fn(usize) -> usize, argument: usize) -> Box<Spawned> {
    extern "C" fn run(job: *mut c_void) -> *mut c_void {
        // SAFETY: this is the box below, which the other thread has given up.
        let Job { body, value } = *unsafe { Box::from_raw(job.cast::<Job>()) };
        threads::attach();
        let argument = value.get();
        value.set(0);
        value.set(body(argument));
        threads::detach();
        ptr::null_mut()
    }

    Thread::require_running();
    keeping_errno(|| {
        let value = Handle::new(argument, Strength::Strong);
        let (mut id, job) = (0, Box::into_raw(Box::new(Job { body, value })));
        // SAFETY: `id` is writable, and `run` gets the box that it expects.
        match unsafe { libc::pthread_create(&raw mut id, ptr::null(), run, job.cast()) } {
            0 => Box::new(Spawned { id, value }),
            code => Fatal::NoThread(io::Error::from_raw_os_error(code)).exit(),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_join(spawned: Box<Spawned>) -> usize {
    extern "C" fn join(id: *mut c_void) -> *mut c_void {
        // SAFETY: owning the box means that nobody has joined the thread yet.
        unsafe { libc::pthread_join(id.addr() as libc::pthread_t, ptr::null_mut()) };
        ptr::null_mut()
    }
    // SAFETY: `join` gets the id. If this thread is cancelled, the box stays for another to join.
    unsafe { native::call(join, ptr::without_provenance_mut(spawned.id as usize)) };
    // SAFETY: the only other user of the handle has ended.
    keeping_errno(|| unsafe { spawned.value.release() })
}

/// # Safety
///
/// `function` must accept `data`.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_call_native(
    function: native::Function,
    data: *mut c_void,
) -> *mut c_void {
    let is_running = Thread::current().is_some_and(|thread| !thread.is_safe());
    // SAFETY: the caller gave the function together with its data.
    unsafe { if is_running { native::call(function, data) } else { function(data) } }
}

/// # Safety
///
/// The caller's frame and `count` objects at `pins` must last until `gc_mlir_leave_native` returns.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_enter_native(pins: *const usize, count: usize) {
    unsafe extern "C" fn enter(pins: *mut c_void, count: usize, anchor: &Anchor) {
        let pins: *const [usize] =
            if count == 0 { &[] } else { ptr::slice_from_raw_parts(pins.cast(), count) };
        // SAFETY: the caller of `gc_mlir_enter_native` vouches for its frame and for the list.
        unsafe { Thread::running(Caller::Managed).enter_native(*anchor, pins) };
    }
    anchor_caller!(enter)
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_leave_native() {
    Thread::current().unwrap_or_else(|| Fatal::UnbalancedDetach.exit()).leave_native();
}
