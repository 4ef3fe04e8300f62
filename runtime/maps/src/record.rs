//! What a stack map says about one statepoint.

use crate::WORD;

/// The id of a statepoint that was given none. It is the one that LLVM's own rewriter gives.
pub const DEFAULT_ID: u64 = 0xABCD_EF00;

/// A register that slots are addressed from, by its DWARF number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Register {
    /// The base pointer of a realigned frame that also has a dynamic size.
    Rbx = 3,
    /// The frame pointer.
    Rbp = 6,
    /// The stack pointer, as it is when the call has returned.
    Rsp = 7,
}

impl Register {
    pub(crate) const ALL: [Self; 3] = [Self::Rbx, Self::Rbp, Self::Rsp];
}

/// A word of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    /// What it is addressed from.
    pub register: Register,
    /// In bytes.
    pub offset: i32,
}

impl Slot {
    pub(crate) fn plus_words(self, count: usize) -> Self {
        Self { offset: self.offset.wrapping_add((count * WORD) as i32), ..self }
    }
}

/// A derived pointer with its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    /// Where the object's address is.
    pub base: Slot,
    /// Where the pointer is that moves with it.
    pub derived: Slot,
}

/// Where a value is. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// The value itself.
    Constant(i64),
    /// The value is the address of this slot.
    Address(Slot),
    /// In the frame: one word for a reference, more for a vector of them.
    Spilled(Slot, usize),
    /// In the register with this DWARF number.
    InRegister(u16, usize),
    /// In a place that cannot be recovered.
    Elsewhere,
}

impl Location {
    pub(crate) fn number(self) -> Option<i64> {
        match self {
            Self::Constant(number) => Some(number),
            _ => None,
        }
    }
}

/// Stack memory that is an array of like elements with references in them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region<T = Location> {
    /// Its address.
    pub start: T,
    /// Its number of elements.
    pub count: T,
    /// The size of an element, in words.
    pub stride: u32,
    /// The words of an element that are references, in order.
    pub references: Vec<u32>,
}

impl<T> Region<T> {
    /// Whether it is one reference, whose object is to stay where it is.
    pub fn is_pin(&self) -> bool {
        self.stride >= crate::regions::OPTIONAL_PIN
    }
}

/// The roots and the deopt state of a frame that is stopped at a statepoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The statepoint's id.
    pub id: u64,
    /// The slots that hold a base, in order and each once. Those of `derived` are among them.
    pub bases: Vec<Slot>,
    /// The slots that hold a derived pointer.
    pub derived: Vec<Pair>,
    /// More bases, in memory that has several elements or no fixed place.
    pub regions: Vec<Region>,
    /// The deopt values.
    pub deopt: Vec<Location>,
}

impl Default for Record {
    fn default() -> Self {
        let (bases, derived, regions, deopt) = Default::default();
        Self { id: DEFAULT_ID, bases, derived, regions, deopt }
    }
}

impl Record {
    pub(crate) fn add_region(&mut self, region: Region) {
        match (region.start, region.count) {
            (Location::Address(start), Location::Constant(1)) if !region.is_pin() => {
                self.bases
                    .extend(region.references.iter().map(|&at| start.plus_words(at as usize)));
            }
            _ => self.regions.push(region),
        }
    }

    /// Lists each slot once. A pointer that has a base of its own is no base.
    pub(crate) fn normalise(&mut self) {
        self.derived.retain(|pair| pair.base != pair.derived);
        self.derived.sort_unstable_by_key(|pair| (pair.derived, pair.base));
        self.derived.dedup_by_key(|pair| pair.derived);
        let derived = &self.derived;
        self.bases.retain(|slot| derived.binary_search_by_key(slot, |pair| pair.derived).is_err());
        self.bases.sort_unstable();
        self.bases.dedup();
    }
}
