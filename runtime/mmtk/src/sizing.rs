//! When to collect, and how much. MMTk's own policies depend on the clock, and know nothing of roots.
//!
//! Each budget is a multiple of the work of the last collection, in bytes that could have been
//! copied instead. So a collection costs the same for each allocated byte, whatever makes it long.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use mmtk::{
    Plan, memory_manager,
    util::{
        constants::BYTES_IN_PAGE,
        heap::{GCTriggerPolicy, SpaceStats},
    },
};

use crate::{
    Binding, host, instance, lock,
    memory::{self, BLOCK, LARGEST_SMALL},
    options,
};

/// What may be allocated between collections, however little is live. It stays in the cache.
const SMALLEST_BUDGET: usize = 8 << 20;
/// The heap may fill to this percentage of the live data.
const GROWTH: usize = 170;
/// And further by this multiple of the roots, since each collection of the young walks them all.
const ROOT_GROWTH: usize = 4;
/// While memory is cheap, which is up to [`CHEAP`] bytes, it may fill to this multiple.
const CHEAP_GROWTH: usize = 12;
const CHEAP: usize = 144 << 20;
/// The young objects get this multiple of the work that the last of them have made.
const YOUNG_GROWTH: usize = 16;
/// Sweeping this many bytes of the heap takes as long as copying one.
const SWEEP_SHARE: usize = 64;
/// Old objects that have died are found after this multiple of the live data has been allocated.
const PATIENCE: usize = 32;
/// The heap is full when a collection gains less than one part in this many of the limit.
const LEAST_GAIN: usize = 64;

/// What a collection has looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collected {
    Young,
    /// All that there was when a marking began.
    Snapshot,
    Everything,
}

/// Sizes are in bytes.
struct History {
    /// What the last trace of the whole heap has found.
    live: usize,
    /// What has been allocated since then, up to the last pause.
    allocated: usize,
    /// That and what has survived since.
    old: usize,
    is_full_next: bool,
    /// What the last collection has left of large objects.
    large: usize,
    /// Whether an allocation waits for pages that only the other kind of object could use.
    is_crowded: bool,
    /// What the last trace of the whole heap has left of the limit.
    room: usize,
    is_exhausted: bool,
}

static HISTORY: Mutex<History> = Mutex::new(History {
    live: 0,
    allocated: 0,
    old: 0,
    large: 0,
    is_full_next: false,
    is_crowded: false,
    room: 0,
    is_exhausted: false,
});
/// What has been allocated since the last collection, and what may be.
static ALLOCATED: AtomicUsize = AtomicUsize::new(0);
static BUDGET: AtomicUsize = AtomicUsize::new(0);
/// What the heap may grow to while it is defragmented.
static CEILING: AtomicUsize = AtomicUsize::new(0);
static SPARES_HOLES: AtomicBool = AtomicBool::new(false);

pub fn start() {
    after_collection(Collected::Snapshot, 0, 0);
}

/// The memory that holds objects, and MMTk's tables for it.
fn used() -> usize {
    memory_manager::used_bytes(instance())
}

fn small_bytes() -> usize {
    used().saturating_sub(memory::large_bytes())
}

/// The memory in use if small objects take that much more. They and large ones share no pages.
fn resident_with(more: usize) -> usize {
    let [small, large] = memory::resident();
    small.max(small_bytes() + more) + large
}

pub fn count(bytes: usize) {
    ALLOCATED.fetch_add(bytes, Relaxed);
}

pub fn is_due(size: usize) -> bool {
    ALLOCATED.load(Relaxed) + size > BUDGET.load(Relaxed)
}

/// Whether the limit admits what is in use, and `large` more bytes of large objects.
pub fn admits(large: usize) -> bool {
    let history = &mut *lock(&HISTORY);
    let fits = used() + large <= options().heap_limit;
    let is_crowded = fits && exceeds_limit(resident_with(0) + large);
    history.is_crowded |= is_crowded;
    fits && !is_crowded
}

fn exceeds_limit(resident: usize) -> bool {
    resident > options().heap_limit + options().heap_limit / 128
}

/// Whether new objects get empty blocks, which are in the cache. Their survivors fill the holes.
pub fn spares_holes() -> bool {
    SPARES_HOLES.load(Relaxed)
}

/// Whether the old objects are due too, or there is no room to copy the young ones.
pub fn wants_everything() -> bool {
    let history = lock(&HISTORY);
    history.is_full_next
        || exceeds_limit(resident_with(ALLOCATED.load(Relaxed)))
        || history.allocated > PATIENCE * history.old.max(BUDGET.load(Relaxed))
}

/// Whether the last collection of everything has gained enough to go on, and to allocate `size` bytes.
/// Other threads may have taken that since. A small object may find a hole.
pub fn has_room(size: usize) -> bool {
    let history = lock(&HISTORY);
    !history.is_exhausted && (size <= LARGEST_SMALL || size <= history.room)
}

/// Whether the live data and that much more would leave half of the heap free.
pub fn is_fragmented(size: usize) -> bool {
    lock(&HISTORY).live + size < options().heap_limit / 2
}

pub fn before_pause() {
    let usable =
        (options().heap_limit + memory::large_bytes()).saturating_sub(memory::resident()[1]);
    CEILING.store((used() + used() / 8 + (1 << 20)).min(usable), Relaxed);
}

/// Sets the next budget, and gives back the memory that will not be needed.
pub fn after_collection(kind: Collected, scanned: usize, copied: usize) {
    let (history, limit) = (&mut *lock(&HISTORY), options().heap_limit);
    let (used, roots, allocated) = (used(), (host().root_work)(), ALLOCATED.swap(0, Relaxed));
    let room = limit.saturating_sub(used);
    history.add(kind, [allocated, scanned, copied], room);

    let work = history.live.max(SMALLEST_BUDGET) + roots;
    let capacity =
        (work * GROWTH / 100).max((work * CHEAP_GROWTH).min(CHEAP)) + ROOT_GROWTH * roots;
    let left = capacity.saturating_sub(history.old);
    // Where a third of the young objects last, marking them in place costs less than copying them.
    let do_last = kind == Collected::Young && 3 * copied > allocated && allocated >= capacity / 8;
    history.is_full_next = do_last || left < capacity / 4;
    let wanted = match kind {
        _ if options().is_concurrent => {
            history.live.max((4 * history.live).min(CHEAP / 4)) + ROOT_GROWTH * roots
        }
        _ if history.is_full_next => left,
        Collected::Young => ((scanned + used / SWEEP_SHARE + roots) * YOUNG_GROWTH).min(left / 2),
        _ => BUDGET.load(Relaxed).min(capacity / 7),
    };
    let budget = wanted.max(SMALLEST_BUDGET).min((room / 2).max(limit / 16));
    BUDGET.store(budget, Relaxed);
    let will_copy = !options().is_concurrent && !history.is_full_next && 2 * budget <= room;
    SPARES_HOLES.store(will_copy && used + budget <= capacity + capacity / 8, Relaxed);

    let resident = resident_with(0);
    let has_shrunk = kind != Collected::Young && resident > (4 * used + 2 * budget).max(capacity);
    if std::mem::take(&mut history.is_crowded) || exceeds_limit(resident) || has_shrunk {
        memory::give_back();
    }
}

impl History {
    fn add(&mut self, kind: Collected, [allocated, scanned, copied]: [usize; 3], room: usize) {
        let large_before = std::mem::replace(&mut self.large, memory::large_bytes());
        self.allocated += allocated;
        if kind == Collected::Young {
            return self.old = (self.old + copied + self.large).saturating_sub(large_before);
        }
        let gain = self.allocated + self.live.saturating_sub(scanned);
        self.is_exhausted = gain.max(room) < (options().heap_limit / LEAST_GAIN).max(2 * BLOCK);
        (self.live, self.old, self.allocated, self.room) = (scanned, scanned, 0, room);
    }
}

/// Leaves all decisions to this module.
pub struct Trigger;

impl GCTriggerPolicy<Binding> for Trigger {
    /// An allocation names its space, and a request does not.
    fn is_gc_required(
        &self,
        _: bool,
        space: Option<SpaceStats<Binding>>,
        _: &dyn Plan<VM = Binding>,
    ) -> bool {
        space.is_none()
    }

    fn is_heap_full(&self, _: &dyn Plan<VM = Binding>) -> bool {
        false
    }

    fn get_current_heap_size_in_pages(&self) -> usize {
        CEILING.load(Relaxed) / BYTES_IN_PAGE
    }

    /// MMTk reserves twice this, and panics if a collection's copies outgrow that.
    fn get_max_heap_size_in_pages(&self) -> usize {
        options().heap_limit.max(64 << 20) * memory::SLACK / 2 / BYTES_IN_PAGE
    }

    fn can_heap_size_grow(&self) -> bool {
        true
    }
}
