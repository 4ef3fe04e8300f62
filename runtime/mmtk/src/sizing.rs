//! When to collect. MMTk's own dynamic policy depends on the clock, and favours a small heap.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mmtk::{
    MMTK, Plan,
    util::{
        constants::BYTES_IN_PAGE,
        heap::{GCTriggerPolicy, SpaceStats},
        options::NurserySize,
    },
};

use crate::Binding;

/// What may be allocated between collections. MMTk makes the next one a full one when less than
/// the minimum is left.
pub const NURSERY: NurserySize = NurserySize::Bounded { min: 8 << 20, max: LARGEST_NURSERY };
const LARGEST_NURSERY: usize = 64 << 20;
/// The old objects may grow to this multiple of what the last full collection left.
const GROWTH: usize = 2;
/// MMTk's address space for each kind of object is twice this.
const LARGEST_HEAP: usize = 1 << 40;

/// Sizes are in pages.
pub struct Sizing {
    limit: usize,
    current: AtomicUsize,
    /// What the allocations that are waiting for a collection need.
    pending: AtomicUsize,
}

impl Sizing {
    pub fn new(limit: usize) -> Self {
        let limit = limit.min(LARGEST_HEAP) / BYTES_IN_PAGE;
        let current = limit.min(LARGEST_NURSERY / BYTES_IN_PAGE).into();
        Self { limit, current, pending: 0.into() }
    }
}

impl GCTriggerPolicy<Binding> for Sizing {
    fn is_gc_required(
        &self,
        space_full: bool,
        space: Option<SpaceStats<Binding>>,
        plan: &dyn Plan<VM = Binding>,
    ) -> bool {
        plan.collection_required(space_full, space)
    }

    fn on_pending_allocation(&self, pages: usize) {
        self.pending.fetch_add(pages, Relaxed);
    }

    fn on_gc_end(&self, mmtk: &'static MMTK<Binding>) {
        let (plan, pending) = (mmtk.get_plan(), self.pending.swap(0, Relaxed));
        if plan.generational().is_some_and(|plan| plan.last_collection_full_heap()) {
            let wanted = plan.get_reserved_pages() * GROWTH + LARGEST_NURSERY / BYTES_IN_PAGE;
            self.current.store((wanted + pending).min(self.limit), Relaxed);
        }
    }

    fn is_heap_full(&self, plan: &dyn Plan<VM = Binding>) -> bool {
        plan.get_reserved_pages() > self.current.load(Relaxed)
    }

    fn get_current_heap_size_in_pages(&self) -> usize {
        self.current.load(Relaxed)
    }

    /// MMTk sizes its address space by this, and panics if a collection's copies outgrow that.
    fn get_max_heap_size_in_pages(&self) -> usize {
        (4 * self.limit + LARGEST_NURSERY / BYTES_IN_PAGE).min(LARGEST_HEAP / BYTES_IN_PAGE)
    }

    fn can_heap_size_grow(&self) -> bool {
        self.current.load(Relaxed) < self.limit
    }
}
