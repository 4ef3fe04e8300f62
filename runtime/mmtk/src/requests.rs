//! A thread asks MMTk for a pause, and waits for it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gc_mlir_heap::contract::Allocator;
use mmtk::{
    memory_manager,
    util::{Address, OpaquePointer, VMMutatorThread, VMThread},
};

use crate::{host, instance, marking, options, pauses, sizing, workers};

/// Under stress, one collection in this many takes the old objects too. Those of the young alone
/// are the ones that show a missing barrier.
const FULL_STRESS_PERIOD: usize = 16;
/// Under stress, Concurrent Immix moves everything and then marks for the rest of this many safepoints.
const MARKING_STRESS_PERIOD: usize = 13;

/// Each collection of everything empties only some of the blocks that have few objects.
const MOST_TRIES: usize = 16;

/// MMTk knows a thread by its allocator, and workers by zero.
pub fn thread_of(allocator: Allocator) -> VMMutatorThread {
    VMMutatorThread(VMThread(OpaquePointer::from_address(Address::from_mut_ptr(allocator))))
}

fn pause(request: impl FnOnce()) {
    workers::while_running(request);
    (host().await_collection)();
}

fn collect(allocator: Allocator, everything: bool) {
    pause(|| _ = instance().handle_user_collection_request(thread_of(allocator), true, everything));
}

/// Begins a marking, or ends it.
fn toggle_marking(allocator: Allocator) {
    pause(|| memory_manager::gc_poll(instance(), thread_of(allocator)));
}

/// Makes the pause that is due before `size` bytes are allocated, if one is.
pub fn routine(allocator: Allocator, size: usize) {
    let is_due = if marking::is_on() { marking::is_done() } else { sizing::is_due(size) };
    if !is_due {
        return;
    }
    match options().is_concurrent {
        true => toggle_marking(allocator),
        false => collect(allocator, sizing::wants_everything()),
    }
}

/// Frees what can be freed for an allocation that the limit refuses. Says whether to try again.
/// `tries` counts the collections of everything that it has had.
pub fn make_room(allocator: Allocator, size: usize, tries: &mut usize) -> bool {
    if marking::is_on() {
        toggle_marking(allocator);
        return true;
    }
    everything(allocator);
    *tries += 1;
    sizing::has_room(size) || (sizing::is_fragmented(size) && *tries < MOST_TRIES)
}

pub extern "C" fn everything(allocator: Allocator) {
    // The pause that comes may be one that another thread has asked for, or the end of a marking.
    let before = pauses::full_collections();
    while pauses::full_collections() == before {
        collect(allocator, true);
    }
}

pub extern "C" fn stress(allocator: Allocator) {
    static COUNT: AtomicUsize = AtomicUsize::new(1);
    let count = COUNT.fetch_add(1, Relaxed);
    match count % MARKING_STRESS_PERIOD {
        _ if !options().is_concurrent => {
            collect(allocator, count.is_multiple_of(FULL_STRESS_PERIOD))
        }
        0 => everything(allocator),
        _ if !marking::is_on() => toggle_marking(allocator),
        _ => {}
    }
}
