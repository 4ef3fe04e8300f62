//! Thread-local variables that hold references. They are roots until their thread ends, whether or
//! not it is attached.

use std::{
    ffi::c_void,
    sync::{LazyLock, Mutex},
};

use crate::{maps::Run, support::lock};

/// Each run, behind its thread.
static RUNS: Mutex<Vec<(libc::pthread_t, Run)>> = Mutex::new(Vec::new());

/// Its destructor runs while the thread still has its variables, and never for the main thread.
static AT_THREAD_EXIT: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    extern "C" fn forget(thread: *mut c_void) {
        lock(&RUNS).retain(|&(owner, _)| owner != thread.addr() as libc::pthread_t);
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and the destructor only compares its argument.
    assert_eq!(unsafe { libc::pthread_key_create(&raw mut key, Some(forget)) }, 0);
    key
});

/// Makes roots of some of the calling thread's own variables.
pub fn add(run: Run) {
    // SAFETY: the first call has no preconditions, and the key exists.
    let thread = unsafe {
        let thread = libc::pthread_self();
        libc::pthread_setspecific(*AT_THREAD_EXIT, thread as *const c_void);
        thread
    };
    lock(&RUNS).push((thread, run));
}

/// Gives `visit` the address of each root. No thread can end meanwhile.
pub fn for_each(visit: impl FnMut(*mut usize)) {
    lock(&RUNS).iter().flat_map(|(_, run)| run.slots()).for_each(visit);
}
