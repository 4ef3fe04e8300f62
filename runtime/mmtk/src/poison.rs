//! Under stress, overwrites the young objects that have died, so that a missing barrier shows.

use std::{
    mem,
    ops::Range,
    sync::{Mutex, atomic::Ordering::Relaxed},
};

use gc_mlir_heap::WORD;

use crate::{
    lock,
    objects::{Heap, view, word},
    options,
};

const POISON: usize = usize::from_ne_bytes([0xDB; WORD]);

/// What has been allocated since the last pause. Each may hold several objects.
static YOUNG: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());

/// Takes note of new small objects. A marking moves none, and takes all new ones for alive.
pub fn watch(addresses: Range<usize>) {
    if options().stress && !options().is_concurrent {
        lock(&YOUNG).push(addresses);
    }
}

/// Overwrites those that have not been marked where they are. The trace must have ended.
pub fn fill_dead(heap: Heap) {
    for Range { mut start, end } in mem::take(&mut *lock(&YOUNG)) {
        while start < end {
            match heap.object_at(start).filter(|&object| heap.is_marked(object)) {
                Some(object) => start += view(object).size(),
                None => {
                    // SAFETY: nothing lives there, and the line is not reused before the pause ends.
                    unsafe { word(start) }.store(POISON, Relaxed);
                    start += WORD;
                }
            }
        }
    }
}
