//! How a tagged value tells a number from a reference.

/// The bits of a word that are no part of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tagging {
    /// A word that has any of these is a number. Bit 0 is always one, so that small integers mean
    /// the same under every strategy.
    pub number_bits: i64,
    /// A reference may have these, and keeps them when its object moves.
    pub tag_bits: i64,
}

impl Tagging {
    /// What the bundled runtime assumes until a module tells it otherwise.
    pub const LOW_BIT: Self = Self { number_bits: 1, tag_bits: 0 };

    /// Whether a word without an address in it is a number or a null, perhaps with a tag.
    pub fn is_immediate(self, bits: i64) -> bool {
        bits & self.number_bits != 0 || bits & !self.tag_bits == 0
    }
}
