//! The bodies of the functions that cannot have a frame of Rust's.

/// Calls `$first` and then `$last`, which must not return, each with the word in %rax. The unwinder can
/// pass through the frame.
macro_rules! call_in_turn {
    ($first:path, $last:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            "push rax",
            ".cfi_adjust_cfa_offset 8",
            "mov rdi, rax",
            "call {first}@PLT",
            "mov rdi, [rsp]",
            "call {last}",
            "ud2",
            ".cfi_endproc",
            first = sym $first,
            last = sym $last,
        )
    };
}
pub(crate) use call_in_turn;

/// Calls `$function`, which returns two words. Returns the first, or jumps to `$failure` with the second
/// if that is not null.
macro_rules! call_or_fail {
    ($function:path, $failure:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            "push rax",
            ".cfi_adjust_cfa_offset 8",
            "call {function}",
            "pop rcx",
            ".cfi_adjust_cfa_offset -8",
            "mov rdi, rdx",
            "test rdx, rdx",
            "jnz {failure}",
            "ret",
            ".cfi_endproc",
            function = sym $function,
            failure = sym $failure,
        )
    };
}
pub(crate) use call_or_fail;

/// The outermost frame of a fiber. It calls %rbx with %rax, and then `$end` with the result.
macro_rules! fiber_start {
    ($end:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            ".cfi_undefined rip",
            "mov rdi, rax",
            "call rbx",
            "mov rdi, rax",
            "call {}",
            "ud2",
            ".cfi_endproc",
            sym $end,
        )
    };
}
pub(crate) use fiber_start;

/// The C library's `swapcontext`, between a call of `$before` and one of `$after` with its result. The
/// library's own has no second name, so this is made of `getcontext` and `setcontext`.
macro_rules! swap_context {
    ($before:path, $after:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            // The two contexts, and the result of the first call. The second context is null once left.
            ".irp register, rax, rsi, rdi",
            "push \\register",
            ".cfi_adjust_cfa_offset 8",
            ".endr",
            "call {before}",
            "mov [rsp + 16], rax",
            "mov rdi, [rsp]",
            "call getcontext@PLT",
            "xor edi, edi",
            "xchg rdi, [rsp + 8]",
            "test eax, eax",
            "jnz 3f",
            "test rdi, rdi",
            "jz 2f",
            "call setcontext@PLT",
            "jmp 3f",
            "2: mov rdi, [rsp + 16]",
            "call {after}",
            "xor eax, eax",
            "3: add rsp, 24",
            ".cfi_adjust_cfa_offset -24",
            "ret",
            ".cfi_endproc",
            before = sym $before,
            after = sym $after,
        )
    };
}
pub(crate) use swap_context;

/// Calls `$function` with both arguments, and with the anchor of the entry point's caller.
macro_rules! anchor_caller {
    ($function:path) => {
        // Jumping leaves no frame.
        std::arch::naked_asm!(
            "lea rdx, [rip + {}]",
            "jmp {}",
            sym $function,
            sym $crate::target::anchor::call_anchored,
        )
    };
}
pub(crate) use anchor_caller;

/// Calls the second argument with the first, in a frame that has this personality.
macro_rules! call_under_personality {
    ($personality:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            // The encoding is that of a signed distance of 32 bits.
            ".cfi_personality 0x1b, {}",
            "push rax",
            ".cfi_adjust_cfa_offset 8",
            "call rsi",
            "pop rcx",
            ".cfi_adjust_cfa_offset -8",
            "ret",
            ".cfi_endproc",
            sym $personality,
        )
    };
}
pub(crate) use call_under_personality;
