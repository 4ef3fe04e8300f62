//! A run of memory that is filled from its start.

use std::{iter, ops::Range, ptr};

use crate::error::Fatal;

const PAGE: usize = 4 << 10;
/// From this size on, faults and misses of the TLB cost more than the slack in huge pages.
const HUGE: usize = 8 << 20;

/// An anonymous mapping. Only the pages that have been touched cost memory.
pub struct Space {
    addresses: Range<usize>,
    cursor: usize,
}

impl Space {
    pub fn map(size: usize) -> Result<Self, Fatal> {
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let size = size.max(1);
        // SAFETY: a new anonymous mapping aliases nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), size, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(Fatal::MappingRefused(size));
        }
        if size >= HUGE {
            // SAFETY: this is only advice, about the new mapping.
            unsafe { libc::madvise(start, size, libc::MADV_HUGEPAGE) };
        }
        let start = start as usize;
        Ok(Self { addresses: start..start + size, cursor: start })
    }

    pub fn capacity(&self) -> usize {
        self.addresses.len()
    }

    /// The addresses that have been handed out.
    pub fn used(&self) -> Range<usize> {
        self.addresses.start..self.cursor
    }

    /// The addresses that have not.
    pub fn free(&self) -> Range<usize> {
        self.cursor..self.addresses.end
    }

    /// Hands out the next `size` bytes, with whatever they held. Panics if they do not fit.
    pub fn take(&mut self, size: usize) -> usize {
        assert!(size <= self.addresses.end - self.cursor);
        self.cursor += size;
        self.cursor - size
    }

    /// Overwrites `addresses` with words that fault when they are used as addresses.
    pub fn poison(&mut self, addresses: Range<usize>) {
        assert!(self.addresses.start <= addresses.start && addresses.end <= self.addresses.end);
        // SAFETY: the bytes are inside the mapping.
        unsafe { ptr::write_bytes(addresses.start as *mut u8, 0xDB, addresses.len()) };
    }

    /// Gives the system back the pages that hold none of `objects`, which are in order. With
    /// `poison`, all around them is poisoned instead.
    pub fn keep_only(&mut self, objects: &[Range<usize>], poison: bool) {
        let end = if poison { self.cursor } else { self.addresses.end };
        let mut start = self.addresses.start;
        for object in objects.iter().cloned().chain(iter::once(end..end)) {
            let pages = start.next_multiple_of(PAGE)..object.start / PAGE * PAGE;
            if poison {
                self.poison(start..object.start);
            } else if !pages.is_empty() {
                // SAFETY: the pages are inside the mapping, and nothing in them is live.
                unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) };
            }
            start = object.end;
        }
    }

    /// Takes back everything that was handed out.
    pub fn clear(&mut self) {
        self.cursor = self.addresses.start;
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        // SAFETY: this owns the mapping.
        unsafe { libc::munmap(self.addresses.start as *mut _, self.capacity()) };
    }
}
