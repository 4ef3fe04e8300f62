//! Where a thread's stack is walked from while the thread goes on with something else.

use std::{
    arch::{asm, naked_asm},
    ffi::c_void,
};

/// A frame that is stopped in a call, with the registers that callees preserve. It stays good for
/// as long as that frame lasts.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Anchor {
    pub rbx: usize,
    pub rbp: usize,
    pub r12_to_r15: [usize; 4],
    pub rsp: usize,
    /// Zero if there is nothing to walk.
    pub return_address: usize,
}

impl Anchor {
    /// One that goes to `start` on the stack that ends at `top`, with `word` in %rbx.
    pub fn starting(start: usize, word: usize, top: usize) -> Self {
        Self { rbx: word, rsp: top, return_address: start, ..Self::default() }
    }

    /// One for a frame that a signal has interrupted, as if its instruction were a call.
    pub fn interrupted(context: &libc::ucontext_t) -> Self {
        let register = |number: i32| context.uc_mcontext.gregs[number as usize] as usize;
        Self {
            rbx: register(libc::REG_RBX),
            rbp: register(libc::REG_RBP),
            r12_to_r15: [libc::REG_R12, libc::REG_R13, libc::REG_R14, libc::REG_R15].map(register),
            rsp: register(libc::REG_RSP),
            return_address: register(libc::REG_RIP) + 1,
        }
    }

    /// Returns from the anchor's call, with two words for its results.
    ///
    /// # Safety
    ///
    /// Its frame must be live. Nothing in the caller's frames is dropped.
    pub unsafe fn resume(&self, [first, second]: [usize; 2]) -> ! {
        // SAFETY: the anchor has all that the frame counts on. It is read whole before the stack
        // pointer moves, after which a signal could overwrite it.
        unsafe {
            asm!(
                "mov rbx, [rdi]",
                "mov rbp, [rdi + 8]",
                "mov r12, [rdi + 16]",
                "mov r13, [rdi + 24]",
                "mov r14, [rdi + 32]",
                "mov r15, [rdi + 40]",
                "mov rcx, [rdi + 56]",
                "mov rsp, [rdi + 48]",
                "jmp rcx",
                in("rdi") self,
                in("rax") first,
                in("rdx") second,
                options(noreturn),
            )
        }
    }

    /// Goes on as if the anchor's frame had called `function`, with `word` in %rax.
    ///
    /// # Safety
    ///
    /// As for [`Self::resume`], and the call must still have its return address on the stack.
    pub unsafe fn call_instead(&self, function: extern "C" fn(), word: usize) -> ! {
        let rsp = self.rsp - size_of::<usize>();
        // SAFETY: that is the stack as any callee finds it.
        unsafe { Self { rsp, return_address: function as usize, ..*self }.resume([word, 0]) }
    }
}

/// Takes two words of its own, and the anchor.
pub type Anchored = unsafe extern "C" fn(*mut c_void, usize, &Anchor);

/// Calls `function` with the anchor of the caller.
///
/// # Safety
///
/// `function` must accept `first` and `second`.
#[unsafe(naked)]
pub unsafe extern "C" fn call_anchored(first: *mut c_void, second: usize, function: Anchored) {
    // The return address is on the stack already, so pushing the rest makes an `Anchor`.
    naked_asm!(
        ".cfi_startproc",
        "lea rax, [rsp + 8]",
        ".irp register, rax, r15, r14, r13, r12, rbp, rbx",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov rax, rdx",
        "mov rdx, rsp",
        "call rax",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
    )
}

/// Runs `work` with an anchor that is good until it returns.
pub fn with_anchor<T, F: FnOnce(&Anchor) -> T>(work: F) -> T {
    unsafe extern "C" fn run<T, F: FnOnce(&Anchor) -> T>(job: *mut c_void, _: usize, at: &Anchor) {
        // SAFETY: this is the pair below, which nothing else uses meanwhile.
        let (work, result) = unsafe { &mut *job.cast::<(Option<F>, Option<T>)>() };
        *result = work.take().map(|work| work(at));
    }
    let mut job = (Some(work), None);
    // SAFETY: `run` gets the pair that it expects.
    unsafe { call_anchored((&raw mut job).cast(), 0, run::<T, F>) };
    job.1.expect("`run` has been called")
}
