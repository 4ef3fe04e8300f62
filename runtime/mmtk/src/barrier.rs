//! The slow path of the write barrier. It runs before the first write to an object whose bit is set.
//!
//! Sticky Immix sets the bits of the old objects, and needs to know which have been written. Concurrent
//! Immix sets all while it marks, and needs what an object held when the marking began.

use std::{
    mem,
    sync::{
        Arc, Mutex,
        atomic::{
            AtomicUsize,
            Ordering::{Relaxed, Release, SeqCst},
        },
    },
};

use mmtk::{util::ObjectReference, vm::ObjectModel};

use crate::{
    Binding, lock, memory,
    objects::{Heap, LOG_BITS, is_unlogged, view},
    options,
};

/// What the inlined barrier reads. `src/model/runtime/mmtk.mlir` is the other side.
#[repr(C)]
pub struct Barrier {
    heap_start: AtomicUsize,
    /// It is zero until there is a heap.
    heap_size: AtomicUsize,
    /// One bit for each word of the address space.
    unlogged_bits: AtomicUsize,
}

/// The barrier's view of this heap.
#[unsafe(no_mangle)]
pub static gc_mlir_barrier: Barrier = Barrier {
    heap_start: AtomicUsize::new(0),
    heap_size: AtomicUsize::new(0),
    unlogged_bits: AtomicUsize::new(0),
};

pub fn publish() {
    gc_mlir_barrier.unlogged_bits.store(LOG_BITS.get_starting_address().as_usize(), Relaxed);
    gc_mlir_barrier.heap_start.store(memory::heap().start, Relaxed);
    gc_mlir_barrier.heap_size.store(memory::heap().len(), Release);
}

#[derive(Default)]
struct Entries {
    written: Vec<ObjectReference>,
    /// What those held before, as far as the marker had not reached it.
    overwritten: Vec<ObjectReference>,
}

/// What one thread has written. Its entries outlive it.
pub struct Log(Arc<Mutex<Entries>>);

static LOGS: Mutex<Vec<Arc<Mutex<Entries>>>> = Mutex::new(Vec::new());

impl Log {
    pub fn new() -> Self {
        let entries = Arc::default();
        lock(&LOGS).push(Arc::clone(&entries));
        Self(entries)
    }

    /// Compiled code may pass a pointer into an object, if its caller has passed the object.
    pub fn add(&self, object: ObjectReference) {
        if !is_unlogged(object) {
            return;
        }
        let (heap, mut entries) = (Heap::get(), lock(&self.0));
        if !options().is_concurrent {
            // The bits are set a byte at a time, so also inside an old object. Only a start is marked.
            entries.written.extend(heap.is_marked(object).then_some(object));
            return Binding::GLOBAL_LOG_BIT_SPEC.clear::<Binding>(object, Relaxed);
        }
        let contents = view(object);
        entries.written.push(object);
        heap.for_each_child(contents, |child| {
            // Once the bit is clear, another thread may be halfway through a copy into the object.
            if is_unlogged(object) && !heap.is_marked(child) {
                entries.overwritten.push(child);
            }
        });
        // The start comes last: whoever sees that clear may pass pointers into the object.
        if heap.is_small(object) {
            let second = object.to_raw_address() + gc_mlir_heap::WORD;
            LOG_BITS.bzero_metadata(second, contents.size() - gc_mlir_heap::WORD);
        }
        Binding::GLOBAL_LOG_BIT_SPEC.clear::<Binding>(object, SeqCst);
    }
}

/// Takes the objects that have been written, in a pause that has taken [`overwritten`].
pub fn written() -> Vec<ObjectReference> {
    let mut logs = lock(&LOGS);
    let all = logs.iter().flat_map(|log| mem::take(&mut lock(log).written)).collect();
    logs.retain(|log| Arc::strong_count(log) > 1);
    all
}

/// Takes the objects that the marker may no longer find.
pub fn overwritten() -> Vec<ObjectReference> {
    lock(&LOGS).iter().flat_map(|log| mem::take(&mut lock(log).overwritten)).collect()
}
