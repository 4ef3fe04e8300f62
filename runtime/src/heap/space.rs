//! A run of memory that is filled from its start.

use std::{ops::Range, ptr};

use crate::error::Fatal;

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

    /// Hands out the next `size` bytes, with whatever they held. Panics if they do not fit.
    pub fn take(&mut self, size: usize) -> usize {
        assert!(size <= self.addresses.end - self.cursor);
        self.cursor += size;
        self.cursor - size
    }

    /// Hands out the next `size` bytes, set to zero.
    pub fn take_zeroed(&mut self, size: usize) -> usize {
        let start = self.take(size);
        // SAFETY: the bytes are inside the mapping, and nobody has them yet.
        unsafe { ptr::write_bytes(start as *mut u8, 0, size) };
        start
    }

    /// Overwrites what was handed out with words that fault when they are used as addresses.
    pub fn poison(&mut self) {
        // SAFETY: the bytes are inside the mapping.
        unsafe { ptr::write_bytes(self.addresses.start as *mut u8, 0xDB, self.used().len()) };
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
