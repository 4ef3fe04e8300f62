//! The order in which a pause visits objects. MMTk marks and copies each.
//!
//! Its own order is breadth first, with a packet of work for each level. That makes a packet of each
//! cell of a list, and scatters the objects that will die together over many lines. This goes depth
//! first, and MMTk's packets find nothing left to scan.

use std::{
    mem,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use gc_mlir_heap::{WORD, prefetch};
use mmtk::{
    MMTK, memory_manager,
    scheduler::{GCWork, GCWorker, WorkBucketStage},
    util::ObjectReference,
    vm::{ObjectTracer, ObjectTracerContext},
};

use crate::{
    Binding, instance,
    objects::{Heap, address_of, is_claimed, is_unlogged, note_if_weak, set_unlogged, view, word},
    options,
};

/// How many slots a packet follows. MMTk then marks the lines of their objects, while those are
/// still in the cache.
const BATCH: usize = 4000;
/// How many elements of an array are looked at together.
const PIECE: usize = 256;

/// How many objects are being fetched while one is marked.
const LOOKAHEAD: usize = 8;

/// How many packets have been made, and have not ended.
static PACKETS: AtomicUsize = AtomicUsize::new(0);
/// The bytes of the objects that have been scanned, and of those among them that were copied.
static SCANNED: AtomicUsize = AtomicUsize::new(0);
static COPIED: AtomicUsize = AtomicUsize::new(0);

pub fn count_scanned(bytes: usize) {
    SCANNED.fetch_add(bytes, Relaxed);
}

pub fn take_scanned() -> usize {
    SCANNED.swap(0, Relaxed)
}

pub fn take_copied() -> usize {
    COPIED.swap(0, Relaxed)
}

/// What shows that an object needs no more tracing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Mark,
    /// A large object also needs the barrier's bit, as MMTk takes a young one for marked.
    Age,
    /// Each object needs that bit too. Those that are new or written lack it until they are scanned.
    Scan,
}

impl Proof {
    #[inline(always)]
    pub fn holds(self, heap: Heap, object: ObjectReference) -> bool {
        let needs_bit = self == Self::Scan || (self == Self::Age && !heap.is_small(object));
        heap.is_marked(object) && (!needs_bit || is_unlogged(object))
    }

    /// Where the object is now, if it has been reached.
    pub fn survivor(self, heap: Heap, object: ObjectReference) -> Option<ObjectReference> {
        self.holds(heap, object).then_some(object).or_else(|| object.get_forwarded_object())
    }
}

/// The words of reached objects that have yet to be followed.
#[derive(Default)]
pub struct Frontier {
    slots: Vec<usize>,
    /// The elements of long arrays.
    runs: Vec<Range<usize>>,
}

impl Frontier {
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.runs.is_empty()
    }

    /// Takes about half, of what has waited longest and so leads to most.
    fn split(&mut self) -> Self {
        let slots = self.slots.drain(..self.slots.len() / 2).collect();
        let halve = |run: &mut Range<usize>| {
            let middle = run.start + run.len() / (2 * WORD) * WORD;
            middle..mem::replace(&mut run.end, middle)
        };
        let long = self.runs.iter_mut().filter(|run| run.len() > 2 * BATCH * WORD);
        Self { slots, runs: long.map(halve).collect() }
    }

    /// Has the workers follow it, before MMTk next asks about weak references.
    pub fn schedule(mut self, context: &impl ObjectTracerContext<Binding>, proof: Proof) {
        let has_idle_worker = PACKETS.load(Relaxed) + 1 < options().workers;
        let share = has_idle_worker.then(|| self.split());
        for frontier in share.into_iter().chain([self]).filter(|it| !it.is_empty()) {
            PACKETS.fetch_add(1, Relaxed);
            let packet = Packet { context: context.clone(), proof, frontier };
            memory_manager::add_work_packet(instance(), WorkBucketStage::VMRefClosure, packet);
        }
    }
}

struct Packet<C> {
    context: C,
    proof: Proof,
    frontier: Frontier,
}

impl<C: ObjectTracerContext<Binding>> GCWork<Binding> for Packet<C> {
    fn do_work(&mut self, worker: &mut GCWorker<Binding>, _: &'static MMTK<Binding>) {
        let rest = self.context.with_tracer(worker, |tracer| {
            let mut walk = Walk::new(tracer, self.proof);
            walk.frontier = mem::take(&mut self.frontier);
            walk.advance();
            walk.end()
        });
        PACKETS.fetch_sub(1, Relaxed);
        rest.schedule(&self.context, self.proof);
    }
}

/// One worker's share of a trace. Two may scan the same object, and then store the same words.
pub struct Walk<'a, T> {
    tracer: &'a mut T,
    pub heap: Heap,
    pub proof: Proof,
    pub frontier: Frontier,
    scanned: usize,
    copied: usize,
}

impl<'a, T: ObjectTracer> Walk<'a, T> {
    pub fn new(tracer: &'a mut T, proof: Proof) -> Self {
        let (heap, frontier) = (Heap::get(), Frontier::default());
        Self { tracer, heap, proof, frontier, scanned: 0, copied: 0 }
    }

    /// Keeps an object alive, and says where it is now.
    #[inline(always)]
    pub fn trace(&mut self, old: ObjectReference) -> ObjectReference {
        if self.proof.holds(self.heap, old) {
            return old;
        }

        let is_first = !is_claimed(old);
        let new = self.tracer.trace_object(old);
        if is_first {
            if self.proof == Proof::Scan {
                set_unlogged(new);
            }
            let size = self.scan(new);
            self.copied += if new == old { 0 } else { size };
        }
        new
    }

    /// Adds the references of an object that stays where it is. Returns its size.
    #[inline(always)]
    pub fn scan(&mut self, object: ObjectReference) -> usize {
        let contents = view(object);
        let elements = contents.for_each_field(
            #[inline(always)]
            |slot| self.add(slot.addr()),
        );
        match elements.len() / WORD {
            ..=PIECE => elements.step_by(WORD).for_each(|slot| self.add(slot)),
            _ => self.frontier.runs.push(elements),
        }
        note_if_weak(object, contents);
        self.scanned += contents.size();
        contents.size()
    }

    #[inline(always)]
    fn add(&mut self, slot: usize) {
        // SAFETY: it is a word of an object that stays.
        let child = self.heap.object_in(unsafe { word(slot) }.load(Relaxed));
        if let Some(child) = child.filter(|&child| !self.proof.holds(self.heap, child)) {
            prefetch(address_of(child));

            self.frontier.slots.push(slot);
        }
    }

    fn add_piece(&mut self, run: Range<usize>) {
        let end = run.end.min(run.start + PIECE * WORD);
        self.frontier.runs.extend((end < run.end).then_some(end..run.end));
        (run.start..end).step_by(WORD).rev().for_each(|slot| self.add(slot));
    }

    /// Follows a batch of slots.
    #[inline(never)]
    pub fn advance(&mut self) {
        // Looking ahead would mix the copies of objects that do not belong together.
        let window = if self.proof == Proof::Age { 1 } else { LOOKAHEAD };
        let (mut fetching, mut started, mut ended) = ([0; LOOKAHEAD], 0, 0);
        while started < BATCH || ended < started {
            let has_room = started - ended < window && started < BATCH;
            if has_room && let Some(slot) = self.frontier.slots.pop() {
                fetching[started % LOOKAHEAD] = slot;
                started += 1;
            } else if ended < started {
                self.follow(fetching[ended % LOOKAHEAD]);
                ended += 1;
            } else if let Some(run) = self.frontier.runs.pop() {
                self.add_piece(run);
                (started, ended) = (started + 1, ended + 1);
            } else {
                break;
            }
        }
    }

    #[inline(always)]
    fn follow(&mut self, slot: usize) {
        // SAFETY: `add` has read it.
        let slot = unsafe { word(slot) };
        let held = slot.load(Relaxed);
        if let Some(old) = self.heap.object_in(held) {
            let new = self.trace(old);
            if new != old {
                slot.store(address_of(new) | (held & self.heap.tagging.tag_bits), Relaxed);
            }
        }
    }

    /// Returns what is left to follow.
    pub fn end(self) -> Frontier {
        count_scanned(self.scanned);
        COPIED.fetch_add(self.copied, Relaxed);
        self.frontier
    }
}
