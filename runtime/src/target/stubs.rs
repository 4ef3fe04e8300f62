//! The bodies of the functions that cannot have a frame of Rust's.

/// Calls `$first` with the argument, `$second` with its result, and then `$last`, which must not
/// return. The unwinder can pass through the frame.
macro_rules! call_in_turn {
    ($first:path, $second:path, $last:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            "push rax",
            ".cfi_adjust_cfa_offset 8",
            "call {first}",
            "mov rdi, rax",
            "call {second}@PLT",
            "call {last}",
            "ud2",
            ".cfi_endproc",
            first = sym $first,
            second = sym $second,
            last = sym $last,
        )
    };
}
pub(crate) use call_in_turn;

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
