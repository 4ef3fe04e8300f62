//! The thread-local words that compiled code reads on its fast paths.

use std::{
    arch::{asm, global_asm},
    cell::Cell,
    ops::Range,
};

/// `gc_mlir_mutator_state` in the C header.
#[repr(C)]
pub struct Mutator {
    cursor: Cell<usize>,
    limit: Cell<usize>,
    poll: Cell<u64>,
}

// Stable Rust cannot export a thread-local variable. The poll word starts out set, so that the
// first poll starts the runtime and no constructor is needed.
global_asm!(
    ".pushsection .tdata.gc_mlir_mutator, \"awT\", @progbits",
    ".globl gc_mlir_mutator",
    ".type gc_mlir_mutator, @object",
    ".size gc_mlir_mutator, 24",
    ".p2align 3",
    "gc_mlir_mutator: .quad 0, 0, 1",
    ".popsection",
);

impl Mutator {
    /// Runs `work` on the calling thread's words.
    pub fn with<T>(work: impl FnOnce(&Mutator) -> T) -> T {
        let address: *const Mutator;
        // SAFETY: this is the initial-exec sequence for the variable above, which has the layout of
        // `Mutator` and lives as long as the thread.
        work(unsafe {
            asm!(
                "mov {0}, qword ptr fs:[0]",
                "add {0}, qword ptr [rip + gc_mlir_mutator@GOTTPOFF]",
                out(reg) address,
                options(nostack, pure, readonly),
            );
            &*address
        })
    }

    /// Gives the thread zeroed memory to allocate from.
    pub fn set_buffer(&self, buffer: Range<usize>) {
        self.cursor.set(buffer.start);
        self.limit.set(buffer.end);
    }

    /// Makes polls take their fast path.
    pub fn disarm_polls(&self) {
        self.poll.set(0);
    }
}
