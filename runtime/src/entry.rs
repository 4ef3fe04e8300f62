//! The C entry points.

use std::sync::{Mutex, PoisonError};

use crate::{
    error::Fatal,
    heap::Semispace,
    mutator::Mutator,
    roots::{Caller, Roots, deopt},
    settings::{Mode, Settings},
};

struct Runtime {
    mode: Mode,
    heap: Semispace,
    roots: Roots,
    /// The address of the one thread's `Mutator`.
    owner: usize,
}

impl Runtime {
    fn start(owner: usize) -> Result<Self, Fatal> {
        let settings = Settings::from_environment()?;
        Ok(Self {
            mode: settings.mode,
            heap: Semispace::new(&settings)?,
            roots: Roots::default(),
            owner,
        })
    }

    /// Collects, leaving room for `needed` bytes.
    fn collect(&mut self, mutator: &Mutator, caller: Caller, needed: usize) -> Result<(), Fatal> {
        mutator.set_buffer(0..0);
        let roots = &mut self.roots;
        // SAFETY: the only thread with references is here, in a call from a safepoint, where the
        // compiler has made every object whole and recorded every reference that is still needed.
        unsafe { self.heap.collect(needed, |forward| roots.update(caller, forward)) }
    }

    fn allocate(&mut self, mutator: &Mutator, size: usize) -> Result<usize, Fatal> {
        if self.mode == Mode::Stress || !self.heap.has_room_for(size) {
            self.collect(mutator, Caller::Managed, size)?;
        }
        let buffer = self.heap.take_buffer(size);
        mutator.set_buffer(buffer.start + size..buffer.end);
        Ok(buffer.start)
    }
}

fn enter<T>(work: impl FnOnce(&mut Runtime, &Mutator) -> Result<T, Fatal>) -> T {
    static RUNTIME: Mutex<Option<Runtime>> = Mutex::new(None);
    let outcome = Mutator::with(|mutator| {
        let thread = (&raw const *mutator).addr();
        let mut slot = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
        let runtime = match &mut *slot {
            Some(runtime) => runtime,
            empty => empty.insert(Runtime::start(thread)?),
        };
        if runtime.owner != thread {
            return Err(Fatal::SecondThread);
        }
        work(runtime, mutator)
    });
    // The lock is free by now, so an exit handler that runs managed code does not deadlock.
    outcome.unwrap_or_else(|fatal| fatal.exit())
}

/// Called by compiled code when `size` bytes, a multiple of 8, do not fit in the thread's buffer.
#[unsafe(no_mangle)]
extern "C" fn gc_mlir_allocate_slow(size: usize) -> *mut u8 {
    enter(|runtime, mutator| runtime.allocate(mutator, size)) as *mut u8
}

/// Called by compiled code when a poll finds its word set.
#[unsafe(no_mangle)]
extern "C" fn gc_mlir_poll_slow() {
    enter(|runtime, mutator| match runtime.mode {
        Mode::Stress => runtime.collect(mutator, Caller::Managed, 0),
        Mode::Normal => {
            mutator.disarm_polls();
            Ok(())
        }
    });
}

/// Called by the program, to collect now.
#[unsafe(no_mangle)]
extern "C" fn gc_mlir_collect() {
    enter(|runtime, mutator| runtime.collect(mutator, Caller::Any, 0));
}

/// Called by the program, to read the deopt state of a managed frame.
///
/// # Safety
///
/// `frame` must be writable, and so must `capacity` values at `values`.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_read_frame(
    depth: usize,
    frame: *mut deopt::Summary,
    values: *mut deopt::Value,
    capacity: usize,
) -> bool {
    let mut take = |index, value| {
        if index < capacity {
            // SAFETY: the caller has room for it.
            unsafe { values.add(index).write(value) };
        }
    };
    let summary = enter(|runtime, _| runtime.roots.read_frame(depth, &mut take));
    // SAFETY: the caller has room for it.
    summary.map(|summary| unsafe { frame.write(summary) }).is_some()
}

/// Called by compiled code, as a statepoint, for an element-atomic copy. With one thread, and no
/// collection meanwhile, nothing can see half an element.
///
/// # Safety
///
/// Each base and offset must lead to `length` valid bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_copy(
    to: usize,
    to_offset: usize,
    from: usize,
    from_offset: usize,
    length: usize,
) {
    let [to, from] = [to.wrapping_add(to_offset), from.wrapping_add(from_offset)];
    // SAFETY: the caller vouches for both ranges, which may overlap.
    unsafe { (to as *mut u8).copy_from(from as *const u8, length) };
}
