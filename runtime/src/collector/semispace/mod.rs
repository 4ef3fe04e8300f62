//! Cheney's copying collector, with a heap that grows and shrinks with the live data.
//!
//! Each collection copies all that is live. New objects are not put behind the copies, but in a
//! space of their own that is used again at once. So only the live data needs its memory twice.

mod copier;
mod large;
mod space;

use std::{collections::VecDeque, mem, ops::Range, ptr, sync::Mutex};

use copier::Copier;
use gc_mlir_heap::{WORD, contract::Buffer};
use large::LargeObjects;
use space::Space;

use super::interface::Collector;
use crate::{
    roots::Pause,
    support::{error::Fatal, lock, settings::Settings},
    threads::Thread,
};

/// What may be allocated between collections, however little is live.
const SMALLEST_BUDGET: usize = 4 << 20;
/// The heap may fill to this multiple of the live data, which keeps the copying for each allocated
/// byte constant.
const GROWTH: usize = 3;
/// While memory is cheap, which is up to [`CHEAP`] bytes, it may fill to this multiple.
const CHEAP_GROWTH: usize = 12;
const CHEAP: usize = 128 << 20;
/// Memory is zeroed in pieces this large, which are still in the cache when they are filled.
/// Compiled code prefetches this far ahead.
const BUFFER_SIZE: usize = 32 << 10;
/// A thread reserves up to this much at once, so that it prefetches no other thread's buffer.
const LARGEST_RUN: usize = 16 * BUFFER_SIZE;
/// A run is at most one part in this many of what is left, since its thread may never fill it.
const RUN_SHARE: usize = 64;
/// Under stress, this many poisoned spaces stay untouched, two from each collection, so that a stale
/// reference does not find its object back at the old address.
const QUARANTINE: usize = 60;

/// No thread stops while it holds the lock.
pub struct Semispace(Mutex<Heap>);

struct Heap {
    stress: bool,
    limit: usize,
    /// What the last collection has copied.
    survivors: Space,
    /// What has been allocated since. The next collection comes when it is full.
    fresh: Space,
    /// Emptied spaces, the oldest first. One is the other semispace.
    spares: VecDeque<Space>,
    /// Spaces that are empty but for objects that were pinned at the last collection.
    retained: Vec<Space>,
    /// The bytes in pinned objects.
    pinned: usize,
    large: LargeObjects,
}

impl Semispace {
    pub fn new() -> Self {
        let (stress, limit) = (Settings::get().stress, Settings::get().heap_limit());
        let [survivors, fresh] = [0, SMALLEST_BUDGET.min(limit / 2)]
            .map(|size| Space::map(size).unwrap_or_else(|fatal| fatal.exit()));
        let (spares, retained, pinned, large) = Default::default();
        Self(Mutex::new(Heap { stress, limit, survivors, fresh, spares, retained, pinned, large }))
    }

    /// A new run of at least `size` bytes.
    fn reserve(&self, thread: Thread, size: usize) -> Result<Range<usize>, Fatal> {
        loop {
            if let Some(run) = lock(&self.0).take(size) {
                return Ok(run);
            }
            if !thread.stop_if_asked() {
                self.make_room(thread, size, |heap| heap.fresh.gap(size).is_some())?;
            }
        }
    }

    fn allocate_large(&self, thread: Thread, size: usize) -> Result<usize, Fatal> {
        let mut heap = lock(&self.0);
        let is_due = heap.large.bytes + size > 2 * heap.large.surviving + heap.fresh.free().len();
        if is_due || !heap.has_room_for_large(size) {
            drop(heap);
            self.make_room(thread, 0, |_| false)?;
            heap = lock(&self.0);
        }
        let (live, limit) = (heap.survivors.used().len() + heap.large.bytes, heap.limit);
        let full = Fatal::SemispaceFull { requested: size, live, limit };
        heap.has_room_for_large(size).then_some(()).ok_or(full)?;
        let object = heap.large.allocate(size)?;
        heap.keep_to_limit();
        Ok(object)
    }

    /// Collects, unless `suffices` says that another thread has just done enough.
    fn make_room(
        &self,
        thread: Thread,
        needed: usize,
        suffices: impl FnOnce(&mut Heap) -> bool,
    ) -> Result<(), Fatal> {
        thread.while_safe(|| {
            let pause = Pause::begin();
            let mut heap = lock(&self.0);
            let outcome = (!suffices(&mut heap)).then(|| heap.collect(&pause, needed)).transpose();
            drop(heap);
            pause.end(*outcome.as_ref().unwrap_or(&None));
            outcome.map(drop)
        })
    }
}

impl Collector for Semispace {
    fn allocate(&self, thread: Thread, size: usize) -> Result<usize, Fatal> {
        if Settings::get().stress {
            self.make_room(thread, size, |_| false)?;
        } else if size >= large::LEAST {
            return self.allocate_large(thread, size);
        }
        // The thread's allocator is the end of its run. A pause ends a run by taking its buffer.
        let (Buffer { cursor, limit }, end) =
            (thread.buffer().get(), thread.allocator().get().addr());
        let fits = limit != 0 && size <= end - cursor;
        let run = if fits { cursor..end } else { self.reserve(thread, size)? };
        let dirty =
            if fits { limit } else { run.start }..run.end.min(run.start + size.max(BUFFER_SIZE));
        // SAFETY: the bytes are mapped, and this thread alone has them until it next stops.
        unsafe { ptr::write_bytes(dirty.start as *mut u8, 0, dirty.len()) };
        // What is left of the old run is worth more than nothing.
        if fits || run.len() > size {
            thread.replace_buffer(Buffer { cursor: run.start + size, limit: dirty.end });
            thread.allocator().set(ptr::without_provenance_mut(run.end));
        }
        Ok(run.start)
    }

    fn collect(&self, thread: Thread) {
        // The thread runs again by now, so an exit handler may run managed code.
        self.make_room(thread, 0, |_| false).unwrap_or_else(|fatal| fatal.exit());
    }

    fn extents(&self) -> Vec<Range<usize>> {
        let heap = lock(&self.0);
        let spaces = [&heap.fresh, &heap.survivors].into_iter().chain(&heap.retained);
        spaces.map(Space::extent).chain(heap.large.extents()).collect()
    }
}

impl Heap {
    /// What the objects that are copied may fill. They need it twice.
    fn half(&self) -> usize {
        self.limit.saturating_sub(self.large.bytes) / 2
    }

    fn filled(&self) -> usize {
        self.survivors.used().len() + self.fresh.used().len() + self.pinned
    }

    fn has_room_for_large(&self, size: usize) -> bool {
        self.filled() + size / 2 <= self.half()
    }

    /// Gives back the pages that the next collection will not need, or must not have.
    fn keep_to_limit(&mut self) {
        self.fresh.shorten(self.half().saturating_sub(self.filled()));
        let live = self.survivors.used().len();
        let (unused, kept) = (
            self.half().saturating_sub(self.filled() + self.fresh.free().len()),
            live + SMALLEST_BUDGET,
        );
        self.survivors.release_beyond(live + kept.min(unused));
        if !self.stress {
            let next = (live + kept).min(self.half());
            self.spares.iter_mut().for_each(|spare| spare.release_beyond(next));
        }
    }

    /// Hands out at least `size` bytes, if there is room. Under stress it is no more, so that the
    /// next allocation comes back here.
    fn take(&mut self, size: usize) -> Option<Range<usize>> {
        let run = (self.fresh.free().len() / RUN_SHARE).clamp(BUFFER_SIZE, LARGEST_RUN);
        let run = run.min(self.fresh.gap(size)?.len());
        let size = size.max(if self.stress { 0 } else { run / WORD * WORD });
        let start = self.fresh.take(size);
        Some(start..start + size)
    }

    /// Moves every reachable object that is not pinned, and leaves room for `needed` bytes. Returns
    /// how many it has copied.
    fn collect(&mut self, pause: &Pause, needed: usize) -> Result<usize, Fatal> {
        let from = [self.fresh.extent(), self.survivors.extent()];
        let mut to = self.empty_space(self.filled())?;
        self.retained.sort_by_key(|space| space.used().start);
        let retained = Vec::from_iter(self.retained.iter().map(Space::extent));
        // SAFETY: the spaces hold the whole heap, and `to` has room for all that is in them.
        let (pinned, followed) =
            unsafe { Copier::run(pause, from, &retained, &self.large, &mut to) };
        self.large.sweep();
        self.pinned = pinned.iter().map(Range::len).sum();
        let copied = to.used().len();
        let live = copied + self.pinned;

        for space in mem::take(&mut self.retained) {
            self.retire(space, &pinned);
        }

        let old = mem::replace(&mut self.survivors, to);
        self.retire(old, &pinned);

        let work = live + pause.work() + followed / 4;
        let grown = (work * GROWTH).max((work * CHEAP_GROWTH).min(CHEAP)).max(SMALLEST_BUDGET);
        let most = self.half().saturating_sub(live);
        let room = (grown - live).saturating_add(if needed <= most { needed } else { 0 }).min(most);
        // A new space would have to get all its pages again.
        let inside = inside(&self.fresh, &pinned);
        let is_reused = !self.stress
            && !inside.is_empty()
            && needed <= BUFFER_SIZE
            && self.fresh.reset_around(room, inside)
            && self.fresh.gap(needed).is_some();
        if !is_reused {
            if self.stress || !inside.is_empty() {
                let new = self.empty_space(0)?;
                let old = mem::replace(&mut self.fresh, new);
                self.retire(old, &pinned);
            }
            self.fresh.reset(room).or_else(|_| self.fresh.reset(needed.min(room)))?;
        }
        self.keep_to_limit();
        let live = live + self.large.bytes;
        let full = || Fatal::SemispaceFull { requested: needed, live, limit: self.limit };
        (needed <= room).then_some(copied).ok_or_else(full)
    }

    /// Keeps a space that has been copied from for its pinned objects, or as a spare.
    fn retire(&mut self, mut space: Space, pinned: &[Range<usize>]) {
        let inside = inside(&space, pinned);
        if !inside.is_empty() {
            space.keep_only(inside, self.stress);
            return self.retained.push(space);
        }
        if self.stress {
            space.poison(space.extent());
        }
        space.empty();
        self.spares.push_back(space);
        if self.spares.len() > self.quarantine() + 1 {
            self.spares.pop_front();
        }
    }

    fn quarantine(&self) -> usize {
        if self.stress { QUARANTINE } else { 0 }
    }

    /// A space of this size. A spare has its pages already.
    fn empty_space(&mut self, size: usize) -> Result<Space, Fatal> {
        match (self.spares.len() > self.quarantine()).then(|| self.spares.pop_front()).flatten() {
            Some(mut spare) => spare.reset(size).map(|()| spare),
            None => Space::map(size),
        }
    }
}

/// Those of `objects`, which are in order, that lie in `space`.
fn inside<'a>(space: &Space, objects: &'a [Range<usize>]) -> &'a [Range<usize>] {
    let position = |address| objects.partition_point(|object| object.start < address);
    &objects[position(space.extent().start)..position(space.extent().end)]
}
