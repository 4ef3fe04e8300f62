//! How a word tells a number from a reference.

/// The bits of a word that are no part of an address.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tagging {
    /// A word that has any of these is a number.
    pub number_bits: usize,
    /// A reference may have these, and keeps them when its object moves.
    pub tag_bits: usize,
}

impl Tagging {
    /// An odd word is a number, and no reference has a tag.
    pub const LOW_BIT: Self = Self { number_bits: 1, tag_bits: 0 };

    /// The address in a word, or 0 for a number. It may lie outside the heap.
    #[inline(always)]
    pub fn address_in(self, word: usize) -> usize {
        if word & self.number_bits == 0 { word & !self.tag_bits } else { 0 }
    }

    /// What becomes of a word when `forward` says where each object is now, or 0 if it is gone.
    #[inline(always)]
    pub fn forwarded(self, word: usize, forward: impl FnOnce(usize) -> usize) -> usize {
        match self.address_in(word) {
            0 => word,
            old => match forward(old) {
                0 => 0,
                new => new | (word & self.tag_bits),
            },
        }
    }
}
