//! Says so when a thread runs out of stack, which the system reports as a bare SIGSEGV.

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
    sync::OnceLock,
};

/// The handler has no room on the thread's own stack. This is enough for it, and for `fflush`.
const SIGNAL_STACK: usize = 64 << 10;
/// A fault this near the stack pointer is one of the stack: below it by a probe, or above it within
/// a frame that has just been made.
const NEAR: usize = 1 << 20;
const MESSAGE: &str = "gc-mlir: a thread has run out of stack; look for a recursion without end, or \
                       raise the limit with `ulimit -s`\n";

/// Holds each thread's signal stack. There is none if the program handles the signal itself.
static KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();

/// Handles the signal, unless something else does.
pub fn install() {
    // SAFETY: all zeros are a valid action, and each pointer is null or to a local.
    unsafe {
        let (mut action, mut key) = (mem::zeroed::<libc::sigaction>(), 0);
        libc::sigaction(libc::SIGSEGV, ptr::null(), &raw mut action);
        if action.sa_sigaction == libc::SIG_DFL
            && libc::pthread_key_create(&raw mut key, Some(release)) == 0
        {
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
            libc::sigaction(libc::SIGSEGV, &raw const action, ptr::null_mut());
            KEY.get_or_init(|| key);
        }
    }
    guard_thread();
}

/// Gives the calling thread a stack for the handler, unless it has one.
pub fn guard_thread() {
    let Some(&key) = KEY.get() else { return };
    // SAFETY: the key exists, the pointers are to locals, and the memory lasts until `release`.
    unsafe {
        let mut stack = mem::zeroed::<libc::stack_t>();
        if libc::pthread_getspecific(key).is_null()
            && libc::sigaltstack(ptr::null(), &raw mut stack) == 0
            && stack.ss_flags & libc::SS_DISABLE != 0
        {
            stack = libc::stack_t {
                ss_sp: libc::malloc(SIGNAL_STACK),
                ss_flags: 0,
                ss_size: SIGNAL_STACK,
            };
            if !stack.ss_sp.is_null() {
                libc::sigaltstack(&raw const stack, ptr::null_mut());
                libc::pthread_setspecific(key, stack.ss_sp);
            }
        }
    }
}

extern "C" fn release(memory: *mut c_void) {
    let none = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
    // SAFETY: `guard_thread` got the memory from `malloc`, and no signal can use it any more.
    unsafe {
        libc::sigaltstack(&raw const none, ptr::null_mut());
        libc::free(memory);
    }
}

extern "C" fn handle(signal: c_int, fault: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both descriptions. The streams' locks are recursive, so one that
    // this thread was interrupted in does not block it.
    unsafe {
        let stack = (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RSP as usize];
        if (*fault).si_code > 0 && (*fault).si_addr().addr().abs_diff(stack as usize) < NEAR {
            libc::fflush(ptr::null_mut());
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(1);
        }
        // The action is the default again. A fault repeats by itself, but a signal that was sent does not.
        if (*fault).si_code <= 0 {
            libc::raise(signal);
        }
    }
}
