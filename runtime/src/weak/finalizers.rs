//! Values that wait for an object to die, and the queue that they go into then.

use std::{
    collections::VecDeque,
    sync::{Condvar, Mutex},
};

use gc_mlir_heap::{Tagging, contract::Strength};

use super::tracer::Tracer;
use crate::{roots::handles::Handle, support::lock, threads::Thread};

/// The value is held like an ephemeral field, whose key is the object.
pub struct Entry {
    pub object: usize,
    pub value: usize,
}

/// The entries in the order of their making, and how many of them the last collection has seen.
static ENTRIES: Mutex<(Vec<Entry>, usize)> = Mutex::new((Vec::new(), 0));
static QUEUE: Mutex<VecDeque<Handle>> = Mutex::new(VecDeque::new());
static QUEUED: Condvar = Condvar::new();

/// The calling thread must be running.
pub fn add(object: usize, value: usize) {
    lock(&ENTRIES).0.push(Entry { object, value });
}

/// The oldest value in the queue. If there is none, it waits for one or gives null.
pub fn take(thread: Thread, wait: bool) -> usize {
    loop {
        let oldest = lock(&QUEUE).pop_front();
        match oldest {
            // SAFETY: the queue alone had the handle.
            Some(handle) => return unsafe { handle.release() },
            None if !wait => return 0,
            None => thread.while_safe(|| drop(QUEUED.wait_while(lock(&QUEUE), |it| it.is_empty()))),
        }
    }
}

/// The object and the value of each entry.
pub fn words() -> Vec<usize> {
    lock(&ENTRIES).0.iter().flat_map(|entry| [entry.object, entry.value]).collect()
}

/// Takes out the entries that a collection has to look at: all, or those that are new.
pub fn due(everything: bool) -> Vec<Entry> {
    let (entries, old) = &mut *lock(&ENTRIES);
    entries.split_off(if everything { 0 } else { *old })
}

/// Puts back those whose objects are alive, and returns the values of the others.
pub fn part(entries: &[Entry], tagging: Tagging, tracer: &mut dyn Tracer) -> Vec<usize> {
    let ((kept, old), mut orphans) = (&mut *lock(&ENTRIES), Vec::new());
    for &Entry { object, value } in entries {
        match tagging.forwarded(object, |object| tracer.survivor(object)) {
            0 => orphans.push(value),
            object => kept.push(Entry { object, value }),
        }
    }
    *old = kept.len();
    orphans
}

/// Queues values that have been traced.
pub fn enqueue(values: impl Iterator<Item = usize>) {
    lock(&QUEUE).extend(values.map(|value| Handle::new(value, Strength::Strong)));
    QUEUED.notify_all();
}
