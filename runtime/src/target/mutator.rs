//! The thread-local words that compiled code reads on its fast paths.

use std::{
    arch::{asm, global_asm},
    cell::Cell,
    ffi::c_void,
    sync::atomic::AtomicU64,
};

use gc_mlir_heap::contract::Buffer;

/// In the poll word: every poll collects.
pub const STRESS: u64 = 4;
/// In the poll word: the thread is not attached, so its first poll calls the runtime.
pub const DETACHED: u64 = 8;

/// In the poll word: the end of the stack should be guarded, and is not.
pub const UNGUARDED: u64 = 16;

/// `gc_mlir_mutator_state` in the C header.
#[repr(C)]
pub struct Mutator {
    pub buffer: Cell<Buffer>,
    pub poll: AtomicU64,
    /// The state of an attached thread, or null.
    pub thread: Cell<*mut c_void>,
    /// The exception and the selector of the landing pad that the thread is about to enter.
    pub exception: Cell<[usize; 2]>,
    /// The start and the end of the pages of the current stack whose guard a fault takes off.
    pub reserve: Cell<[usize; 2]>,
}

// Stable Rust cannot export a thread-local variable.
global_asm!(
    ".pushsection .tdata.gc_mlir_mutator, \"awT\", @progbits",
    ".globl gc_mlir_mutator",
    ".type gc_mlir_mutator, @object",
    ".size gc_mlir_mutator, 64",
    ".p2align 3",
    "gc_mlir_mutator: .quad 0, 0, {poll}, 0, 0, 0, 0, 0",
    ".popsection",
    poll = const DETACHED,
);

impl Mutator {
    /// The calling thread's words. They last as long as it does, and it detaches before it ends.
    pub fn current() -> &'static Self {
        let address: *const Self;
        // SAFETY: this is the initial-exec sequence for the variable above, which has the layout of
        // `Mutator`. That type is not `Sync`, so the reference cannot outlive the thread by itself.
        unsafe {
            asm!(
                "mov {0}, qword ptr fs:[0]",
                "add {0}, qword ptr [rip + gc_mlir_mutator@GOTTPOFF]",
                out(reg) address,
                options(nostack, pure, readonly),
            );
            &*address
        }
    }
}
