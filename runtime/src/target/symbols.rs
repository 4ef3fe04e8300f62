//! What stable Rust cannot ask of the linker.

use std::arch::asm;

use gc_mlir_heap::contract;

/// Exports each function under a name that the program may define in its place.
macro_rules! export_weakly {
    ($($name:literal = $function:ident),* $(,)?) => {$(
        std::arch::global_asm!(
            concat!(".pushsection .text.", $name, ", \"ax\", @progbits"),
            concat!(".weak ", $name),
            concat!(".type ", $name, ", @function"),
            concat!($name, ": jmp {}"),
            concat!(".size ", $name, ", . - ", $name),
            ".popsection",
            sym $function,
        );
    )*};
}
pub(crate) use export_weakly;

/// Has the loader call a function before `main`.
macro_rules! constructor {
    ($function:ident) => {
        #[used]
        #[unsafe(link_section = ".init_array")]
        static CONSTRUCTOR: extern "C" fn() = $function;
    };
}
pub(crate) use constructor;

/// MMTk's collector, if the linker has been given its library.
pub fn mmtk() -> Option<&'static contract::Collector> {
    let address: *const contract::Collector;
    // SAFETY: a weak symbol is null if nothing defines it, and that library defines it as this type.
    unsafe {
        asm!(
            ".weak gc_mlir_mmtk",
            "mov {0}, qword ptr [rip + gc_mlir_mmtk@GOTPCREL]",
            out(reg) address,
            options(nostack, pure, readonly),
        );
        address.as_ref()
    }
}
