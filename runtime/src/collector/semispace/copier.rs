//! One collection: copies all that the roots reach into a new space, which is its own work list.

use std::{cell::RefCell, ops::Range};

use gc_mlir_heap::{Object, Tagging, contract::Strength};

use super::{large::LargeObjects, space::Space};
use crate::{
    roots::Pause,
    support::error::Fatal,
    weak::{Settlement, Tracer},
};

/// Marks a header that holds the object's new address. Layouts are aligned, so theirs lack it.
const MOVED: usize = 1;

/// The scan fetches what the objects this many bytes ahead of it refer to. Otherwise it would wait
/// for memory once for each object.
const LOOKAHEAD: usize = 512;

pub struct Copier<'a> {
    from: [Range<usize>; 2],
    /// The other spaces to copy from, in order. There are none unless something has been pinned.
    retained: &'a [Range<usize>],
    /// The objects that stay, in order. Native code may be reading them, so no header marks them.
    pinned: &'a [usize],
    large: &'a LargeObjects,
    /// Those of them that have been reached, and not scanned.
    waiting: &'a RefCell<Vec<usize>>,
    /// The part of the new space that is still free.
    free: Range<usize>,
    tagging: Tagging,
}

impl<'a> Copier<'a> {
    /// Copies into `to`, and returns where the pinned objects lie, in order. It marks the `large`
    /// objects that it reaches, and also returns how many bytes of references their elements have.
    ///
    /// # Safety
    ///
    /// Each reference into `from` or `retained` must be the start of a whole object.
    pub unsafe fn run(
        pause: &Pause,
        from: [Range<usize>; 2],
        retained: &'a [Range<usize>],
        large: &'a LargeObjects,
        to: &mut Space,
    ) -> (Vec<Range<usize>>, usize) {
        let (start, mut settlement) = (to.free().start, Settlement::new(pause));
        let (waiting, free, tagging) = (&RefCell::default(), to.free(), pause.tagging);
        let copier = Copier { from, retained, pinned: &[], large, waiting, free, tagging };
        let mut pinned = Vec::new();
        pause.update_roots(Strength::Pinned, &mut |address| {
            match copier.header_of(address) {
                Some(_) => pinned.push(address),
                None => copier.reach_in_place(address),
            }
            address
        });
        pinned.sort_unstable();
        pinned.dedup();
        let object_at = |&address| checked(address, copier.header_of(address).unwrap_or_default());
        let objects = Vec::from_iter(pinned.iter().map(object_at));

        let mut copier = Copier { pinned: &pinned, ..copier };
        objects.iter().for_each(|&object| copier.update_fields(object, &mut settlement));
        pause.update_roots(Strength::Strong, &mut |address| copier.forward(address));
        let (mut scanned, mut followed) = (start, 0);
        loop {
            copier = copier.scan(scanned, &mut settlement);
            scanned = copier.free.start;
            let next = waiting.borrow_mut().pop();
            if let Some(address) = next {
                // SAFETY: it is a large object, which is whole and never moves.
                let object = checked(address, unsafe { *(address as *const usize) });
                followed += object.for_each_field(|_| ()).len();
                copier.update_fields(object, &mut settlement);
            } else if !settlement.advance(pause, &mut copier, true) {
                break;
            }
        }

        to.take(copier.free.start - start);
        let extent = |(&start, object): (&usize, Object)| start..start + object.size();
        (pinned.iter().zip(objects).map(extent).collect(), followed)
    }

    /// Has the object scanned, if it is a large one that nothing has reached before.
    #[inline(always)]
    fn reach_in_place(&self, reference: usize) {
        if reference != 0 && self.large.mark_of(reference).is_some_and(|mark| !mark.replace(true)) {
            self.waiting.borrow_mut().push(reference);
        }
    }

    /// The first word of the object, unless `reference` is null, pinned or outside the old heap.
    #[inline(always)]
    fn header_of(&self, reference: usize) -> Option<usize> {
        let is_inside =
            |space: &Range<usize>| reference.wrapping_sub(space.start) < space.end - space.start;
        let is_old = self.from.iter().any(is_inside)
            || (!self.retained.is_empty() && {
                let behind = self.retained.partition_point(|space| space.end <= reference);
                self.retained.get(behind).is_some_and(is_inside)
            });
        let moves = is_old && self.pinned.binary_search(&reference).is_err();
        // SAFETY: `run` requires that such a reference is the start of an object.
        moves.then(|| unsafe { *(reference as *const usize) })
    }

    #[inline(always)]
    fn forward(&mut self, reference: usize) -> usize {
        match self.header_of(reference) {
            None => {
                self.reach_in_place(reference);
                reference
            }
            Some(header) if header & MOVED != 0 => header & !MOVED,
            Some(header) => {
                let (object, address) = (checked(reference, header), self.free.start);
                let size = object.size();
                if size > self.free.end - address {
                    Fatal::BadObject(reference).exit();
                }
                self.free.start += size;
                // SAFETY: those bytes of the new space were free until now.
                unsafe { object.copy_to(address, size) };
                set_header(reference, address | MOVED);
                address
            }
        }
    }

    #[inline(always)]
    fn update_fields(&mut self, object: Object, settlement: &mut Settlement) {
        object.for_each_slot(
            #[inline(always)]
            |slot| {
                // SAFETY: the slot is a word of a live object, and no other thread runs.
                let word = unsafe { &mut *slot };
                if *word & self.tagging.number_bits == 0 {
                    let tag = *word & self.tagging.tag_bits;
                    *word = self.forward(*word ^ tag) | tag;
                }
            },
        );
        if object.has_weak_slots() {
            settlement.note(object);
        }
    }

    /// Copies all that the objects from `next` on refer to. Taking `self` by value lets its fields
    /// stay in registers.
    #[inline(never)]
    fn scan(self, mut next: usize, settlement: &mut Settlement) -> Self {
        let mut copier = Self { ..self };
        let mut ahead = next;
        while next < copier.free.start {
            while ahead < copier.free.start.min(next + LOOKAHEAD) {
                // SAFETY: the new space holds nothing but copies, one behind the other.
                let object = unsafe { Object::copied(ahead) };
                ahead += object.size();
                if object.size() <= LOOKAHEAD {
                    object.for_each_slot(|slot| prefetch(copier.tagging, slot));
                }
            }
            // SAFETY: as above.
            let object = unsafe { Object::copied(next) };
            next += object.size();
            copier.update_fields(object, settlement);
        }
        copier
    }
}

impl Tracer for Copier<'_> {
    fn survivor(&mut self, object: usize) -> usize {
        match self.header_of(object) {
            None if self.large.mark_of(object).is_some_and(|mark| !mark.get()) => 0,
            None => object,
            Some(header) if header & MOVED != 0 => header & !MOVED,
            Some(_) => 0,
        }
    }

    fn trace(&mut self, object: usize) -> usize {
        self.forward(object)
    }
}

#[inline(always)]
fn prefetch(tagging: Tagging, slot: *mut usize) {
    // SAFETY: the slot is a word of a live object.
    let reference = tagging.address_in(unsafe { *slot });
    // One that is not mapped would cost a walk of the page table.
    if reference != 0 {
        gc_mlir_heap::prefetch(reference);
    }
}

#[inline(always)]
fn checked(address: usize, header: usize) -> Object {
    // SAFETY: `header_of` has read the header there, and the object has not moved.
    unsafe { Object::new(address, header) }.unwrap_or_else(|| Fatal::BadObject(address).exit())
}

#[inline(always)]
fn set_header(address: usize, header: usize) {
    // SAFETY: `header_of` has read a header there, and no other thread runs.
    unsafe { *(address as *mut usize) = header };
}
