//! References at even distances in a variable.

use std::ops::Range;

use gc_mlir_heap::WORD;

/// An entry of the section `gc_mlir_root_runs`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Run {
    /// It is null for a weak variable that nothing defines.
    pub start: usize,
    pub count: usize,
    /// In bytes.
    pub stride: usize,
}

impl Run {
    /// An array that holds nothing but references.
    pub fn of_words(addresses: Range<usize>) -> Self {
        Self { start: addresses.start, count: addresses.len() / WORD, stride: WORD }
    }

    pub fn slots(self) -> impl Iterator<Item = *mut usize> {
        let count = if self.start == 0 { 0 } else { self.count };
        (0..count).map(move |index| (self.start + index * self.stride) as *mut usize)
    }
}
