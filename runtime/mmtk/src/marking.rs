//! Concurrent Immix's marking, between its first pause and its last.
//!
//! MMTk's marker finds all that was reachable at the first pause, if it is also given what the
//! program overwrites. New objects are born marked.

use std::{
    cell::Cell,
    mem,
    sync::{
        Mutex,
        atomic::{
            AtomicBool, AtomicUsize,
            Ordering::{Acquire, Relaxed, SeqCst},
            fence,
        },
    },
    thread,
    time::Duration,
};

use mmtk::{
    MMTK, memory_manager,
    scheduler::{EDGES_WORK_BUFFER_SIZE, GCWork, GCWorker, WorkBucketStage},
    util::ObjectReference,
    vm::{RootsWorkFactory, SlotVisitor, slot::Slot},
};

use crate::{
    Binding, barrier, instance, lock,
    objects::{Heap, address_of, is_unlogged, note_if_weak, view},
    options, tracing,
};

/// How long a worker with nothing to mark waits before it looks again.
const NAP: Duration = Duration::from_micros(200);

static IS_ON: AtomicBool = AtomicBool::new(false);
static IS_DONE: AtomicBool = AtomicBool::new(false);

/// How many workers have nothing to mark.
static IDLE: AtomicUsize = AtomicUsize::new(0);
/// Under stress the roots wait here until the last pause, so that the program wins every race.
static HELD_BACK: Mutex<Vec<ObjectReference>> = Mutex::new(Vec::new());

thread_local!(static SCANNED: Cell<usize> = const { Cell::new(0) });

pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Whether the last pause would be short now.
pub fn is_done() -> bool {
    IS_DONE.load(Relaxed)
}

/// Called in the first pause.
pub fn begin(roots: Vec<ObjectReference>, mut marker: impl RootsWorkFactory<Edge>) {
    IS_DONE.store(false, Relaxed);

    IS_ON.store(true, Relaxed);
    if options().stress {
        return *lock(&HELD_BACK) = roots;
    }
    feed(&mut marker, &roots);
    (0..options().workers).for_each(|_| Watch(marker.clone()).schedule());
}

/// Called in the last pause, once MMTk's marker has stopped. Returns the objects that it has not been
/// given.
pub fn end() -> Vec<ObjectReference> {
    IS_ON.store(false, Relaxed);
    [mem::take(&mut *lock(&HELD_BACK)), barrier::overwritten()].concat()
}

fn feed(marker: &mut impl RootsWorkFactory<Edge>, objects: &[ObjectReference]) {
    let packets = objects.chunks(EDGES_WORK_BUFFER_SIZE);
    packets.for_each(|packet| marker.create_process_pinning_roots_work(packet.into()));
}

/// There is one for each worker, so all of them run at once only when nothing is being marked. MMTk's
/// own test overlooks the packets that are running, and one of those may last as long as the marking.
struct Watch<M>(M);

impl<M: RootsWorkFactory<Edge>> Watch<M> {
    fn schedule(self) {
        memory_manager::add_work_packet(instance(), WorkBucketStage::Concurrent, self);
    }
}

impl<M: RootsWorkFactory<Edge>> GCWork<Binding> for Watch<M> {
    fn do_work(&mut self, worker: &mut GCWorker<Binding>, _: &'static MMTK<Binding>) {
        tracing::count_scanned(SCANNED.take());
        if is_done() {
            return;
        }
        let (heap, mut overwritten) = (Heap::get(), barrier::overwritten());
        overwritten.retain(|&object| !heap.is_marked(object));
        feed(&mut self.0, &overwritten);
        if overwritten.is_empty() && worker.local_work_buffer.is_empty() {
            let is_last = IDLE.fetch_add(1, SeqCst) + 1 == options().workers;
            match worker.scheduler().work_buckets[WorkBucketStage::Concurrent].is_empty() {
                true if is_last => IS_DONE.store(true, Relaxed),
                true => thread::sleep(NAP),
                false => {}
            }
            IDLE.fetch_sub(1, SeqCst);
        }
        if !is_done() {
            Self(self.0.clone()).schedule();
        }
    }
}

/// What a field held when it was read. The marker moves nothing, so it needs no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge(ObjectReference);

impl Slot for Edge {
    fn load(&self) -> Option<ObjectReference> {
        Some(self.0)
    }

    fn store(&self, _: ObjectReference) {
        unreachable!("the marker moves nothing")
    }
}

/// Scans an object for the marker, while the program may be writing it.
#[inline(always)]
pub fn scan(object: ObjectReference, marker: &mut impl SlotVisitor<Edge>) {
    let contents = view(object);
    Heap::get().for_each_child(contents, |child| {
        // Once the bit is clear the barrier has seen to the rest, and a word may be half written.
        fence(Acquire);
        if is_unlogged(object) {
            gc_mlir_heap::prefetch(address_of(child));
            marker.visit_slot(Edge(child));
        }
    });
    note_if_weak(object, contents);
    SCANNED.set(SCANNED.get() + contents.size());
}
