//! Handles the SIGSEGV of a thread that runs out of stack. It goes on in the reserve of its stack if
//! there is one, and otherwise ends the program with a message.

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
    sync::{OnceLock, atomic::Ordering::Relaxed},
};

use super::{
    anchor::Anchor,
    mutator::{Mutator, UNGUARDED},
    stacks,
};
use crate::support::{caller::keeping_errno, error::STACK_FULL};

/// The handler has no room on the thread's own stack. This is enough for it, and for a stack trace.
const SIGNAL_STACK: usize = 64 << 10;
/// A fault this near the stack pointer is one of the stack: below it by a probe, or above it within
/// a frame that has just been made.
const NEAR: usize = 1 << 20;
/// How long a stack trace may take.
const PATIENCE_IN_SECONDS: u32 = 5;

/// Holds each thread's signal stack. There is none if the program handles the signal itself.
static KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();

/// Describes the calls from an anchor outwards, whose frame must be live.
type Trace = unsafe fn(&Anchor) -> String;
static TRACE: OnceLock<Trace> = OnceLock::new();

/// Handles the signal, unless something else does.
pub fn install(trace: Trace) {
    TRACE.get_or_init(|| trace);
    // SAFETY: all zeros are a valid action, and each pointer is null or to a local.
    unsafe {
        let (mut action, mut key) = (mem::zeroed::<libc::sigaction>(), 0);
        libc::sigaction(libc::SIGSEGV, ptr::null(), &raw mut action);
        if action.sa_sigaction == libc::SIG_DFL
            && libc::pthread_key_create(&raw mut key, Some(release)) == 0
        {
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGSEGV, &raw const action, ptr::null_mut());
            KEY.get_or_init(|| key);
        }
    }
    guard_thread();
}

/// Whether the signal comes to the runtime.
pub fn is_handled() -> bool {
    // SAFETY: all zeros are a valid action, and each pointer is null or to a local.
    unsafe {
        let mut action = mem::zeroed::<libc::sigaction>();
        libc::sigaction(libc::SIGSEGV, ptr::null(), &raw mut action);
        action.sa_sigaction == handle as *const () as usize
    }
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

extern "C" fn give_up(_: c_int) {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(1) }
}

extern "C" fn handle(signal: c_int, fault: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both descriptions. The streams' locks are recursive, so one that
    // this thread was interrupted in does not block it.
    unsafe {
        let (context, write) = (&*context.cast::<libc::ucontext_t>(), |text: &str| {
            libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len());
        });
        let anchor = Anchor::interrupted(context);
        let (mutator, is_fault) = (Mutator::current(), (*fault).si_code > 0);
        let (address, [start, end]) = ((*fault).si_addr().addr(), mutator.reserve.get());
        if is_fault && (start..end).contains(&address) {
            mutator.reserve.take();
            mutator.poll.fetch_or(UNGUARDED, Relaxed);
            return keeping_errno(|| stacks::unguard(start..end));
        } else if is_fault && address.abs_diff(anchor.rsp) < NEAR {
            libc::fflush(ptr::null_mut());
            ["gc-mlir: ", STACK_FULL, "\n"].into_iter().for_each(write);
            if let Some(trace) = TRACE.get().filter(|_| context.uc_stack.ss_size >= SIGNAL_STACK) {
                // The thread may have been interrupted in `malloc`, and hold its lock.
                libc::signal(libc::SIGALRM, give_up as *const () as usize);
                libc::alarm(PATIENCE_IN_SECONDS);
                write(&trace(&anchor));
            }
            libc::_exit(1);
        }
        // A fault repeats by itself, but a signal that was sent does not.
        libc::signal(signal, libc::SIG_DFL);
        if !is_fault {
            libc::raise(signal);
        }
    }
}
