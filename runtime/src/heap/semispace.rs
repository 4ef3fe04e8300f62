//! Cheney's copying collector, with a heap that grows and shrinks with the live data.

use std::{collections::VecDeque, mem, ops::Range};

use super::{object::Object, space::Space};
use crate::{
    error::Fatal,
    roots::Forward,
    settings::{Mode, Settings},
};

/// What may be allocated between collections, however little is live.
const SMALLEST_BUDGET: usize = 4 << 20;
/// A space may fill to this multiple of the live data, which keeps the copying for each allocated
/// byte constant.
const GROWTH: usize = 3;
/// Memory is zeroed in pieces this large, which are still in the cache when they are filled.
const BUFFER_SIZE: usize = 32 << 10;
/// Under stress, a poisoned space stays untouched for this many collections, so that a stale
/// reference does not find its object back at the old address.
const QUARANTINE: usize = 30;

pub struct Semispace {
    mode: Mode,
    heap_limit: usize,
    current: Space,
    /// How far `current` may fill before the next collection.
    budget: usize,
    /// Emptied spaces, the oldest first.
    spares: VecDeque<Space>,
}

impl Semispace {
    pub fn new(settings: &Settings) -> Result<Self, Fatal> {
        let budget = SMALLEST_BUDGET.min(settings.heap_limit / 2);
        Ok(Self {
            mode: settings.mode,
            heap_limit: settings.heap_limit,
            current: Space::map(budget)?,
            budget,
            spares: VecDeque::new(),
        })
    }

    fn room(&self) -> usize {
        self.budget - self.current.used().len()
    }

    pub fn has_room_for(&self, size: usize) -> bool {
        size <= self.room()
    }

    /// Hands out at least `size` zero bytes, for which there must be room. Under stress it is no
    /// more, so that the next allocation comes back here.
    pub fn take_buffer(&mut self, size: usize) -> Range<usize> {
        let size = match self.mode {
            Mode::Normal => size.max(BUFFER_SIZE.min(self.room()) & !7),
            Mode::Stress => size,
        };
        let start = self.current.take_zeroed(size);
        start..start + size
    }

    /// Moves every reachable object, and leaves room for `needed` bytes.
    ///
    /// # Safety
    ///
    /// `update_roots` must forward every reference that is used afterwards, and each of those that
    /// points into the heap must be the start of a whole object.
    pub unsafe fn collect(
        &mut self,
        needed: usize,
        update_roots: impl FnOnce(Forward) -> Result<(), Fatal>,
    ) -> Result<(), Fatal> {
        let mut copier = Copier { from: self.current.used(), to: self.empty_space(needed)? };
        update_roots(&mut |reference| copier.forward(reference))?;
        copier.scan();

        let mut old = mem::replace(&mut self.current, copier.to);
        if self.mode == Mode::Stress {
            old.poison();
        }
        old.clear();
        self.spares.push_back(old);

        let live = self.current.used().len();
        self.budget = self.budget_for(live, needed).min(self.current.capacity());
        self.has_room_for(needed).then_some(()).ok_or(Fatal::HeapFull {
            requested: needed,
            live,
            limit: self.heap_limit,
        })
    }

    fn budget_for(&self, live: usize, needed: usize) -> usize {
        let wanted = (live * GROWTH).saturating_add(needed);
        wanted.max(SMALLEST_BUDGET).min(self.heap_limit / 2)
    }

    /// A space that is large enough even if everything survives.
    fn empty_space(&mut self, needed: usize) -> Result<Space, Fatal> {
        let used = self.current.used().len();
        let ample = self.budget_for(used, needed);
        let kept = if self.mode == Mode::Stress { QUARANTINE } else { 0 };
        let spare = (self.spares.len() > kept).then(|| self.spares.pop_front());
        // A spare has its pages already, so it is worth some slack either way.
        let least = used.saturating_add(needed).max(ample / 2).min(ample);
        let fits = |space: &Space| (least..=ample.saturating_mul(4)).contains(&space.capacity());
        match spare.flatten().filter(fits) {
            Some(space) => Ok(space),
            None => Space::map(ample).or_else(|_| Space::map(least)),
        }
    }
}

struct Copier {
    from: Range<usize>,
    to: Space,
}

impl Copier {
    fn forward(&mut self, reference: usize) -> usize {
        if !self.from.contains(&reference) {
            return reference;
        }
        // SAFETY: `collect` requires that a reference into the heap is the start of an object.
        let object = unsafe { Object::at(reference) };
        object.new_address().unwrap_or_else(|| {
            let size = object.size();
            let address = self.to.take(size);
            // SAFETY: the space has just handed out those bytes.
            unsafe { object.move_to(address, size) };
            address
        })
    }

    /// Copies all that the copied objects refer to. The new space is its own work list.
    fn scan(&mut self) {
        let mut next = self.to.used().start;
        while next < self.to.used().end {
            // SAFETY: the new space holds nothing but objects, one behind the other.
            let object = unsafe { Object::at(next) };
            object.update_references(|reference| self.forward(reference));
            next += object.size();
        }
    }
}
