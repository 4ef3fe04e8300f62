//! A run of memory that is filled from its start.

use std::{iter, ops::Range, ptr};

use crate::{
    support::error::Fatal,
    target::memory::{HUGE_PAGE, PAGE},
};

/// From this size on, faults and misses of the TLB cost more than the slack in huge pages.
const HUGE: usize = 8 << 20;
/// A mapping is a multiple of a huge page, so that the system aligns it to one, and this small a
/// change of size needs no new one.
const GRAIN: usize = HUGE_PAGE;

/// An anonymous mapping. Only the pages that have been touched cost memory.
pub struct Space {
    mapping: Range<usize>,
    free: Range<usize>,
    /// No page from here on has been touched.
    untouched: usize,
    /// Whether it is kept only for its pinned objects.
    is_retained: bool,
    /// The pinned objects in it, in order. Those that lie in `free` are not handed out.
    pinned: Vec<Range<usize>>,
}

impl Space {
    pub fn map(size: usize) -> Result<Self, Fatal> {
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let length = length_for(size);
        // SAFETY: a new anonymous mapping aliases nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, protection, flags, -1, 0) };
        let mapping = mapped(start, length)?;
        let free = mapping.start..mapping.start + size;
        Ok(Self { free, untouched: mapping.start, mapping, is_retained: false, pinned: Vec::new() })
    }

    /// Takes back everything that was handed out, and makes room for `size` bytes. The space keeps
    /// its pages, but may move.
    pub fn reset(&mut self, size: usize) -> Result<(), Fatal> {
        let (old, length) = (self.mapping.clone(), length_for(size));
        let touched = self.untouched - old.start;
        if !(length..=length.saturating_mul(2).max(HUGE)).contains(&old.len()) {
            // SAFETY: this owns the mapping, and nothing in it is live.
            let start =
                unsafe { libc::mremap(old.start as _, old.len(), length, libc::MREMAP_MAYMOVE) };
            self.mapping = mapped(start, length)?;
        }
        self.free = self.mapping.start..self.mapping.start + size;
        self.untouched = self.mapping.start + touched.min(self.mapping.len());
        self.pinned.clear();
        Ok(())
    }

    /// The same, but it stays where it is and is filled around `pinned`. That fails if it is too small,
    /// or they are too many.
    pub fn reset_around(&mut self, size: usize, pinned: &[Range<usize>]) -> bool {
        let taken: usize = pinned.iter().map(|object| object.len() + PAGE).sum();
        let fits =
            size <= self.mapping.len() && self.mapping.len() / 4 <= size && taken <= size / 2;
        if fits {
            self.free = self.mapping.start..self.mapping.start + size;
            self.pinned = pinned.into();
        }
        fits
    }

    /// All the addresses that objects may have.
    pub fn extent(&self) -> Range<usize> {
        let last = self.pinned.last().map_or(0, |object| object.end);
        self.mapping.start..self.free.start.max(last)
    }

    /// The next free addresses with room for `size` bytes. What lies in front of them is given up.
    pub fn gap(&mut self, size: usize) -> Option<Range<usize>> {
        let mut start = self.free.start;
        let ahead = &self.pinned[self.pinned.partition_point(|object| object.start < start)..];
        for object in ahead.iter().cloned().chain(iter::once(self.free.end..self.free.end)) {
            let gap = start..object.start.min(self.free.end);
            if start <= gap.end && size <= gap.len() {
                self.free.start = start;
                return Some(gap);
            }
            start = object.end;
        }
        None
    }

    /// Takes back everything, and hands out nothing until it is reset.
    pub fn empty(&mut self) {
        (self.free, self.is_retained) = (self.mapping.start..self.mapping.start, false);
        self.pinned.clear();
    }

    /// Hands out no more than `size` further bytes, and gives back the pages behind them.
    pub fn shorten(&mut self, size: usize) {
        self.free.end = self.free.end.min(self.free.start + size / 8 * 8);
        self.release_beyond(self.free.end - self.mapping.start);
    }

    /// The addresses that have been handed out.
    pub fn used(&self) -> Range<usize> {
        self.mapping.start..self.free.start
    }

    /// The addresses that can still be.
    pub fn free(&self) -> Range<usize> {
        self.free.clone()
    }

    /// Hands out the next `size` bytes, with whatever they held. Panics if they do not fit.
    pub fn take(&mut self, size: usize) -> usize {
        assert!(size <= self.free.len());
        self.free.start += size;
        self.untouched = self.untouched.max(self.free.start);
        self.free.start - size
    }

    /// Overwrites `addresses` with words that fault when they are used as addresses.
    pub fn poison(&mut self, addresses: Range<usize>) {
        assert!(self.mapping.start <= addresses.start && addresses.end <= self.mapping.end);
        // SAFETY: the bytes are inside the mapping.
        unsafe { ptr::write_bytes(addresses.start as *mut u8, 0xDB, addresses.len()) };
    }

    /// Gives the system back the free pages behind the first `size` bytes.
    pub fn release_beyond(&mut self, size: usize) {
        let start = (self.mapping.start + size).max(self.extent().end).next_multiple_of(GRAIN);
        self.release(start..self.untouched);
        self.untouched = self.untouched.min(start);
    }

    /// Gives the system back the pages that hold none of `objects`, which are in order. With
    /// `poison`, all around them is poisoned instead.
    pub fn keep_only(&mut self, objects: &[Range<usize>], poison: bool) {
        // A space that has been left to them can only lose some.
        if self.is_retained && objects.len() == self.pinned.len() {
            return;
        }
        let end = if poison { self.extent().end } else { self.mapping.end };
        let mut start = self.mapping.start;
        for object in objects.iter().cloned().chain(iter::once(end..end)) {
            let gap = start..object.start;
            if poison {
                self.poison(gap)
            } else {
                self.release(gap)
            }
            start = object.end;
        }
        (self.pinned, self.is_retained) = (objects.into(), true);
    }

    fn release(&mut self, addresses: Range<usize>) {
        let pages = addresses.start.next_multiple_of(PAGE)..addresses.end / PAGE * PAGE;
        if !pages.is_empty() {
            // SAFETY: both callers name pages inside the mapping, in which nothing is live.
            unsafe { libc::madvise(pages.start as _, pages.len(), libc::MADV_DONTNEED) };
        }
    }
}

fn length_for(size: usize) -> usize {
    size.clamp(1, usize::MAX / 2).next_multiple_of(GRAIN)
}

/// The addresses of what `mmap` or `mremap` has returned.
fn mapped(start: *mut libc::c_void, length: usize) -> Result<Range<usize>, Fatal> {
    if start == libc::MAP_FAILED {
        return Err(Fatal::MappingRefused(length));
    } else if length >= HUGE {
        // SAFETY: this is only advice, about that mapping.
        unsafe { libc::madvise(start, length, libc::MADV_HUGEPAGE) };
    }
    Ok(start as usize..start as usize + length)
}

impl Drop for Space {
    fn drop(&mut self) {
        // SAFETY: this owns the mapping.
        unsafe { libc::munmap(self.mapping.start as _, self.mapping.len()) };
    }
}
