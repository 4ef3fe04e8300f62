//! The kinds of section that the runtime reads.

use std::ops::Range;

use gc_mlir_maps::{
    Format,
    sections::{MARKS, ROOTS},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    StackMaps(Format),
    GlobalRoots,
    /// One entry from each object, which says what collector it was built for.
    Marks,
}

impl Content {
    fn of(name: &[u8]) -> Option<Self> {
        match str::from_utf8(name).ok()? {
            ROOTS => Some(Self::GlobalRoots),
            MARKS => Some(Self::Marks),
            _ => Format::of_section(name).map(Self::StackMaps),
        }
    }
}

/// A section in memory.
pub struct Section {
    pub content: Content,
    pub addresses: Range<usize>,
}

impl Section {
    /// The section with this name, unless the runtime has no use for it.
    pub fn new(name: &[u8], addresses: Range<usize>) -> Option<Self> {
        (!addresses.is_empty()).then_some(Self { content: Content::of(name)?, addresses })
    }

    /// Whether the runtime has a use for a section with this name.
    pub fn is_read(name: &[u8]) -> bool {
        Content::of(name).is_some()
    }
}
