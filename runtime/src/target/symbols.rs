//! What stable Rust cannot ask of the linker.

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

/// The collector that a library exports under this name, if the linker has been given that.
macro_rules! collector_if_linked {
    ($name:literal) => {{
        let address: *const gc_mlir_heap::contract::Collector;
        // SAFETY: a weak symbol is null if nothing defines it, and a library defines it as this type.
        unsafe {
            std::arch::asm!(
                concat!(".weak ", $name),
                concat!("mov {0}, qword ptr [rip + ", $name, "@GOTPCREL]"),
                out(reg) address,
                options(nostack, pure, readonly),
            );
            address.as_ref()
        }
    }};
}
pub(crate) use collector_if_linked;
