//! The reasons for which the runtime ends a program.

use crate::roots::StackMapError;

/// A condition under which going on would corrupt the heap.
#[derive(Debug, thiserror::Error)]
pub enum Fatal {
    #[error(
        "out of memory: {requested} more bytes do not fit beside {live} live ones; the heap, half \
         of which is kept free for copying, is limited to {limit} bytes (GC_MLIR_HEAP_LIMIT)"
    )]
    HeapFull { requested: usize, live: usize, limit: usize },
    #[error("out of memory: the system refused a heap space of {0} bytes")]
    MappingRefused(usize),
    #[error("{name} is `{value}`; set it to {expected}")]
    BadSetting { name: &'static str, value: String, expected: &'static str },
    #[error("cannot read the sections of {path}, which may hold stack maps: {reason}")]
    UnreadableImage { path: String, reason: String },
    #[error("cannot use the stack maps of {path}: {source}")]
    BadStackMap { path: String, source: StackMapError },
    #[error(
        "the code at {0:#x} has no unwind table, so the roots of its callers cannot be found; \
         compile it with unwind tables"
    )]
    NoUnwindTable(usize),
    #[error(
        "a safepoint was reached, but no frame has a stack map; run --gc-rewrite before \
         lowering, and keep the section .llvm_stackmaps when linking"
    )]
    NoStackMaps,
    #[error(
        "the object at {0:#x} has no layout that this runtime knows: the heap is corrupt, or the \
         code was built by a newer gc-mlir"
    )]
    BadObject(usize),
    #[error("a second thread ran managed code, but this runtime supports one")]
    SecondThread,
}

impl Fatal {
    /// Reports the condition and exits with status 1.
    pub fn exit(&self) -> ! {
        eprintln!("gc-mlir: {self}");
        std::process::exit(1)
    }
}
