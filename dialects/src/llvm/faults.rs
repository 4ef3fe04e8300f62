//! Turns the ways in which LLVM gives up into a message and exit status 1. This is for commands,
//! not for libraries.

use std::{
    ffi::{CStr, CString, c_char, c_int},
    mem, ptr,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicPtr, Ordering::SeqCst},
    },
};

use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;

const FAULTS: [c_int; 6] =
    [libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGTRAP];

/// What to print on a fault. It is a C string for as long as the handlers are installed.
static LAST_WORDS: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());

/// The input that is being worked on.
static INPUT: Mutex<String> = Mutex::new(String::new());

/// Makes an error that LLVM cannot recover from end the process, in place of a signal.
pub fn exit_on_fatal_errors() {
    extern "C" fn exit(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
        let input = INPUT.lock().unwrap_or_else(PoisonError::into_inner);
        eprintln!("error: LLVM cannot compile {input}: {reason}");
        std::process::exit(1);
    }
    // SAFETY: the handler never returns into LLVM.
    unsafe { LLVMInstallFatalErrorHandler(Some(exit)) };
}

/// Runs `work` on the file `input`. A crash ends the process with `message`, and a fatal error
/// names the file. LLVM's bitcode reader trusts its input, and MLIR's translations assert what they
/// should check. Call it from one thread only.
pub fn exit_on_crash<T>(input: &str, message: &str, work: impl FnOnce() -> T) -> T {
    extern "C" fn exit(_: c_int) {
        let words = LAST_WORDS.load(SeqCst);
        // SAFETY: the words are a C string, and these three functions are safe in a handler.
        unsafe {
            libc::write(libc::STDERR_FILENO, words.cast(), libc::strlen(words));
            libc::_exit(1);
        }
    }

    /// Puts the earlier handlers back before the words are freed.
    struct Installed([libc::sigaction; FAULTS.len()], #[expect(dead_code)] CString);
    impl Drop for Installed {
        fn drop(&mut self) {
            for (signal, earlier) in FAULTS.into_iter().zip(&self.0) {
                // SAFETY: this action came from the same call.
                unsafe { libc::sigaction(signal, earlier, ptr::null_mut()) };
            }
        }
    }

    input.clone_into(&mut INPUT.lock().unwrap_or_else(PoisonError::into_inner));
    let words = CString::new(format!("{message}\n")).unwrap_or_default();
    LAST_WORDS.store(words.as_ptr().cast_mut(), SeqCst);
    // SAFETY: all zeros is a valid action, and the handler has the type that its flags imply.
    let earlier = FAULTS.map(|signal| unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = exit as extern "C" fn(c_int) as usize;
        // Rust gives each thread a stack for this, so it also works when the usual one is full.
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut earlier);
        earlier
    });
    let _installed = Installed(earlier, words);
    work()
}
