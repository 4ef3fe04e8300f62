//! All that the compiler knows about x86-64 Linux and ELF, besides what it asks LLVM's back end.

mod convention;
pub mod cpus;
pub mod data_layout;
pub mod elf;
pub mod features;
pub mod functions;
pub mod loadable;
pub mod maps;
pub mod merge;
pub mod notes;

pub use convention::{
    Convention, Trampoline, can_jump_plainly, crashes_a_statepoint, restored_arguments,
};

/// The size of a reference, in bytes.
pub const WORD: u32 = 8;
/// The address spaces that are a program's to use. Those from 256 on are segments and short pointers.
pub const OWN_SPACES: std::ops::Range<u32> = 2..256;
/// How the target is called in a message.
pub const NAME: &str = "x86-64 Linux";

/// Whether a module with this triple can be built.
pub fn accepts(triple: &str) -> bool {
    triple.is_empty() || (triple.starts_with("x86_64-") && triple.contains("linux"))
}

/// The assembly for two numbers and a symbol's address, in a section that the linker keeps.
pub fn retained_entry(section: &str, [first, second]: [u32; 2], symbol: Option<&str>) -> String {
    format!(
        ".pushsection {section},\"awR\",@progbits; .p2align 3; .long {first}, {second}; \
         .quad {}; .popsection",
        symbol.unwrap_or("0")
    )
}
