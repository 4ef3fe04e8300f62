//! The reasons for which the runtime ends a program.

use std::{
    cell::Cell,
    io::{self, Write},
    process, ptr,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
};

use super::caller::without_cancellation;

/// A signal handler prints this too.
pub const STACK_FULL: &str = "a thread has run out of stack; look for a recursion without end, or \
                              give it more with `ulimit -s` or in gc_mlir_new_fiber";

/// What the layers above can add to a message.
pub static DETAILS: OnceLock<fn(&Fatal) -> String> = OnceLock::new();

/// A condition under which going on would corrupt the heap.
#[derive(Debug, thiserror::Error)]
pub enum Fatal {
    #[error(
        "out of memory: {requested} more bytes do not fit beside {live} live ones; the heap, half \
         of which is kept free for copying, is limited to {limit} bytes (GC_MLIR_HEAP_LIMIT)"
    )]
    SemispaceFull { requested: usize, live: usize, limit: usize },
    #[error("out of memory: the heap is limited to {0} bytes (GC_MLIR_HEAP_LIMIT)")]
    HeapFull(usize),
    #[error("out of memory: the system refused a heap space of {0} bytes")]
    MappingRefused(usize),
    #[error("{STACK_FULL}")]
    StackFull,
    #[error("{name} is `{value}`; set it to {expected}")]
    BadSetting { name: &'static str, value: String, expected: &'static str },
    #[error("{name} is not a setting; did you mean {known}?")]
    MisspeltSetting { name: String, known: &'static str },
    #[error(
        "cannot find the global roots of {0}: it has stack maps but no notes from gc-mlir, and \
         its section headers cannot be read; compile it with `gc-mlir build -c`, or keep its \
         file as it was linked"
    )]
    UnreadableImage(String),
    #[error("cannot read the object file at {0:#x}: {1}")]
    BadObjectFile(usize, object::Error),
    #[error("cannot use the stack maps of {path}: {source}")]
    BadStackMap { path: String, source: gc_mlir_maps::Error },
    #[error(
        "{path} holds code that was built for {built_for}, but the program has the {linked} \
         collector; build it all with --collector={linked}"
    )]
    WrongCollector { path: String, built_for: String, linked: &'static str },
    #[error(
        "the code at {0:#x} has no unwind table that this runtime can follow, so the roots of its \
         callers cannot be found; compile it with unwind tables, and make fibers with gc_mlir_new_fiber"
    )]
    NoUnwindTable(usize),
    #[error(
        "a safepoint was reached, but no frame has a stack map; run --gc-rewrite before \
         lowering, and keep the sections .llvm_stackmaps and gc_mlir_maps when linking"
    )]
    NoStackMaps,
    #[error(
        "a collection met a managed frame that has no stack map for its call at {0:#x}: the callee \
         is declared a leaf but collects, or the section of maps was removed"
    )]
    Unmapped(usize),
    #[error(
        "a collection met a frame at {0:#x}, which is in no loaded file, so its stack maps are not \
         known; pass each section of that code to gc_mlir_register_section"
    )]
    Unregistered(usize),
    #[error(
        "the object at {0:#x} has no layout that this runtime knows: the heap is corrupt, or the \
         code was built by a newer gc-mlir"
    )]
    BadObject(usize),
    #[error("the collector moved the object at {0:#x}, which is pinned")]
    MovedPin(usize),
    #[error(
        "a second thread ran managed code without attaching; start it with gc_mlir_spawn, call \
         gc_mlir_attach first, or mark the function gc.callback"
    )]
    NotAttached,
    #[error(
        "managed code ran inside a native call; call gc_mlir_attach first, or mark the function \
         gc.callback"
    )]
    InNativeCall,
    #[error("gc_mlir_detach was called without a gc_mlir_attach to match it")]
    UnbalancedDetach,
    #[error("cannot start a thread: {0}")]
    NoThread(io::Error),
    #[error(
        "cannot make the stack of a fiber: {0}; before Linux 6.13, each takes two of vm.max_map_count"
    )]
    NoFiber(io::Error),
    #[error("{0}")]
    BadFiber(&'static str),
    #[error(
        "a stack that swapcontext had suspended holds references, which a collection could not see; \
         make fibers with gc_mlir_new_fiber and gc_mlir_switch"
    )]
    HiddenStack,
    #[error(
        "the program's modules tag words in two ways, {:#x} and {:#x} for number_bits and {:#x} and \
         {:#x} for tag_bits; build them all with one strategy",
        .0[0].number_bits, .0[1].number_bits, .0[0].tag_bits, .0[1].tag_bits
    )]
    TwoTaggings([gc_mlir_heap::Tagging; 2]),
    #[error("an object was thrown, and nothing catches it")]
    Uncaught,
}

impl Fatal {
    /// Reports the condition and exits with status 1.
    #[cold]
    pub fn exit(&self) -> ! {
        without_cancellation(|| self.report_and_exit())
    }

    fn report_and_exit(&self) -> ! {
        static EXITING: AtomicU64 = AtomicU64::new(0);
        thread_local!(static HAS_FAILED: Cell<bool> = const { Cell::new(false) });
        // They may need the other threads to stop, which those that wait below no longer do.
        let details = DETAILS.get().filter(|_| !HAS_FAILED.replace(true));
        let details = details.map_or(String::new(), |details| details(self));
        // SAFETY: it has no precondition.
        let this_thread = unsafe { libc::pthread_self() };
        match EXITING.compare_exchange(0, this_thread, Relaxed, Relaxed) {
            Ok(_) => {
                _ = io::stderr().write_all(format!("gc-mlir: {self}\n{details}").as_bytes());
                process::exit(1)
            }
            // An exit handler has run into trouble too.
            // SAFETY: null stands for all streams, and `_exit` has no precondition.
            Err(first) if first == this_thread => unsafe {
                libc::fflush(ptr::null_mut());
                libc::_exit(1)
            },
            // Another thread is ending the program. Its exit handlers may wait for this one.
            Err(_) => {
                thread::sleep(std::time::Duration::from_secs(1));
                // SAFETY: it has no precondition.
                unsafe { libc::_exit(1) }
            }
        }
    }
}
