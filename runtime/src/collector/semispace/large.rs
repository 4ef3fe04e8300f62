//! Objects that are too large to be worth copying. Each has a mapping of its own, and stays there.

use std::{cell::Cell, ops::Range};

use super::space::Space;
use crate::support::error::Fatal;

/// The size from which an object is large.
pub const LEAST: usize = 8 << 20;

#[derive(Default)]
pub struct LargeObjects {
    /// In the order of their addresses, each with whether the collection has reached it.
    all: Vec<(Space, Cell<bool>)>,
    /// The bytes in all, and in those that the last collection has left.
    pub bytes: usize,
    pub surviving: usize,
}

impl LargeObjects {
    /// That many zero bytes, whose pages cost nothing until they are touched.
    pub fn allocate(&mut self, size: usize) -> Result<usize, Fatal> {
        let mut space = Space::map(size)?;
        let start = space.take(size);
        let place = self.all.partition_point(|other| other.0.used().start < start);
        self.all.insert(place, (space, Cell::new(false)));
        self.bytes += size;
        Ok(start)
    }

    /// The mark of the large object at this address, if there is one.
    #[inline(always)]
    pub fn mark_of(&self, address: usize) -> Option<&Cell<bool>> {
        let found = self.all.binary_search_by_key(&address, |object| object.0.used().start);
        Some(&self.all[found.ok()?].1)
    }

    pub fn extents(&self) -> impl Iterator<Item = Range<usize>> {
        self.all.iter().map(|object| object.0.used())
    }

    /// Frees those that have not been reached.
    pub fn sweep(&mut self) {
        self.all.retain(|object| object.1.take());
        self.bytes = self.all.iter().map(|object| object.0.used().len()).sum();
        self.surviving = self.bytes;
    }
}
