//! The kinds of section that the runtime reads.

use std::ops::Range;

use gc_mlir_maps::{
    Format,
    sections::{FUNCTIONS, MARKS, ROOTS},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    StackMaps(Format),
    GlobalRoots,
    RootRuns,
    /// One entry from each object, which says what collector it was built for.
    Marks,
    ManagedFunctions,
    /// Anything else, such as code.
    Other,
}

impl Content {
    fn of(name: &[u8]) -> Self {
        match str::from_utf8(name) {
            Ok(ROOTS) => Self::GlobalRoots,
            Ok(gc_mlir_maps::sections::ROOT_RUNS) => Self::RootRuns,
            Ok(MARKS) => Self::Marks,
            Ok(FUNCTIONS) => Self::ManagedFunctions,
            _ => Format::of_section(name).map_or(Self::Other, Self::StackMaps),
        }
    }
}

/// A section in memory.
pub struct Section {
    pub content: Content,
    pub addresses: Range<usize>,
}

impl Section {
    /// The section with this name, unless it is empty.
    pub fn new(name: &[u8], addresses: Range<usize>) -> Option<Self> {
        (!addresses.is_empty()).then_some(Self { content: Content::of(name), addresses })
    }

    /// Whether the runtime reads what is in a section with this name.
    pub fn is_read(name: &[u8]) -> bool {
        Content::of(name) != Content::Other
    }
}
