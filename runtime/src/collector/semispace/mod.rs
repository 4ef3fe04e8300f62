//! Cheney's copying collector, with a heap that grows and shrinks with the live data.

mod copier;
mod space;

use std::{collections::VecDeque, mem, ops::Range, ptr, sync::Mutex};

use copier::Copier;
use gc_mlir_heap::{WORD, contract::Buffer};
use space::Space;

use super::Collector;
use crate::{error::Fatal, lock, pause::Pause, settings::Settings, threads::Thread};

/// What may be allocated between collections, however little is live.
const SMALLEST_BUDGET: usize = 4 << 20;
/// A space may fill to this multiple of the live data, which keeps the copying for each allocated
/// byte constant.
const GROWTH: usize = 3;
/// While memory is cheap, which is up to [`CHEAP`] bytes, it may fill to this multiple.
const CHEAP_GROWTH: usize = 8;
const CHEAP: usize = 96 << 20;
/// Memory is zeroed in pieces this large, which are still in the cache when they are filled.
const BUFFER_SIZE: usize = 32 << 10;
/// Under stress, a poisoned space stays untouched for this many collections, so that a stale
/// reference does not find its object back at the old address.
const QUARANTINE: usize = 30;

/// No thread stops while it holds the lock.
pub struct Semispace(Mutex<Heap>);

struct Heap {
    stress: bool,
    limit: usize,
    current: Space,
    /// How far `current` may fill before the next collection.
    budget: usize,
    /// Emptied spaces, the oldest first.
    spares: VecDeque<Space>,
    /// Spaces that are empty but for objects that were pinned at the last collection.
    retained: Vec<Space>,
    /// The bytes in those objects.
    pinned: usize,
}

impl Semispace {
    pub fn new() -> Self {
        let (stress, limit) = (Settings::get().stress, Settings::get().heap_limit());
        let budget = SMALLEST_BUDGET.min(limit / 2);
        let current = Space::map(budget).unwrap_or_else(|fatal| fatal.exit());
        let (spares, retained) = Default::default();
        Self(Mutex::new(Heap { stress, limit, current, budget, spares, retained, pinned: 0 }))
    }

    /// Collects, unless `suffices` says that another thread has just done enough.
    fn make_room(&self, thread: Thread, needed: usize, suffices: impl FnOnce(&Heap) -> bool) {
        let outcome = thread.while_safe(|| {
            let pause = Pause::begin();
            let mut heap = lock(&self.0);
            let outcome = (!suffices(&heap)).then(|| heap.collect(&pause, needed)).transpose();
            drop(heap);
            pause.end(*outcome.as_ref().unwrap_or(&None));
            outcome
        });
        // The thread runs again by now, so an exit handler may run managed code.
        outcome.unwrap_or_else(|fatal| fatal.exit());
    }
}

impl Collector for Semispace {
    fn allocate(&self, thread: Thread, size: usize) -> usize {
        if Settings::get().stress {
            self.make_room(thread, size, |_| false);
        }
        let taken = loop {
            if let Some(taken) = lock(&self.0).take(size) {
                break taken;
            }
            if !thread.stop_if_asked() {
                self.make_room(thread, size, |heap| size <= heap.room());
            }
        };
        // SAFETY: the bytes are mapped, and this thread alone has them until it next stops.
        unsafe { ptr::write_bytes(taken.start as *mut u8, 0, taken.len()) };
        // What is left of the old buffer is worth more than nothing.
        if taken.len() > size {
            thread.buffer().set(Buffer { cursor: taken.start + size, limit: taken.end });
        }
        taken.start
    }

    fn collect(&self, thread: Thread) {
        self.make_room(thread, 0, |_| false);
    }
}

impl Heap {
    fn room(&self) -> usize {
        self.budget.saturating_sub(self.current.used().len())
    }

    /// Hands out at least `size` bytes, if there is room. Under stress it is no more, so that the
    /// next allocation comes back here.
    fn take(&mut self, size: usize) -> Option<Range<usize>> {
        let buffer = if self.stress { 0 } else { BUFFER_SIZE.min(self.room()) / WORD * WORD };
        let size = size.max(buffer);
        (size <= self.room()).then(|| self.current.take(size)).map(|start| start..start + size)
    }

    /// Moves every reachable object that is not pinned, and leaves room for `needed` bytes. Returns
    /// how many it has copied.
    fn collect(&mut self, pause: &Pause, needed: usize) -> Result<usize, Fatal> {
        let mut to = self.empty_space(needed)?;
        let retained = Vec::from_iter(self.retained.iter().map(Space::used));
        // SAFETY: the spaces hold the whole heap, and `to` has room for all that is in them.
        let pinned = unsafe { Copier::run(pause, self.current.used(), &retained, &mut to) };
        self.pinned = pinned.iter().map(Range::len).sum();

        let mut emptied = mem::take(&mut self.retained);
        emptied.push(mem::replace(&mut self.current, to));
        emptied.into_iter().for_each(|space| self.retire(space, &pinned));

        let live = self.current.used().len();
        self.budget = self.budget_for(live, needed).min(self.current.capacity());
        let full = || Fatal::SemispaceFull { requested: needed, live, limit: self.limit };
        (needed <= self.room()).then_some(live).ok_or_else(full)
    }

    /// Keeps a space that has been copied from for its pinned objects, or as a spare.
    fn retire(&mut self, mut space: Space, pinned: &[Range<usize>]) {
        let used = space.used();
        let position = |address| pinned.partition_point(|object| object.start < address);
        let inside = &pinned[position(used.start)..position(used.end)];
        if !inside.is_empty() {
            space.keep_only(inside, self.stress);
            return self.retained.push(space);
        }
        if self.stress {
            space.poison(used);
        }
        space.clear();
        self.spares.push_back(space);
        if self.spares.len() > self.quarantine() + 1 {
            self.spares.pop_front();
        }
    }

    fn quarantine(&self) -> usize {
        if self.stress { QUARANTINE } else { 0 }
    }

    fn budget_for(&self, live: usize, needed: usize) -> usize {
        let grown = (live * GROWTH).max((live * CHEAP_GROWTH).min(CHEAP));
        let most = (self.limit / 2).saturating_sub(self.pinned);
        grown.saturating_add(needed).max(SMALLEST_BUDGET).min(most)
    }

    /// A space that is large enough even if everything survives.
    fn empty_space(&mut self, needed: usize) -> Result<Space, Fatal> {
        let used = self.current.used().len() + self.pinned;
        let ample = self.budget_for(used, needed).max(used);
        let spare = (self.spares.len() > self.quarantine()).then(|| self.spares.pop_front());
        // A spare has its pages already, so it is worth some slack either way.
        let least = used.saturating_add(needed).max(ample / 2).min(ample);
        let fits = |space: &Space| (least..=ample.saturating_mul(4)).contains(&space.capacity());
        match spare.flatten().filter(fits) {
            Some(space) => Ok(space),
            None => Space::map(ample).or_else(|_| Space::map(least)),
        }
    }
}
