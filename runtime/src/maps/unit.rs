//! The sections that matter to the runtime, in one file or in code that was compiled at run time.

use std::{ops::Range, slice};

use gc_mlir_maps::{Entry, Format, StackMaps};

use super::{
    linked::{Kind, linked},
    run::Run,
    section::{Content, Section},
};
use crate::support::error::Fatal;

/// The version of the entries of `gc_mlir_collector`, and of the fast paths that they vouch for.
const INTERFACE_VERSION: u32 = 1;
/// An entry is that version, the collector's number, and a word that makes the linker take it.
const MARK_SIZE: usize = 16;

pub struct Unit {
    name: String,
    sections: Vec<Section>,
    /// They are read when a frame of this code is first met. Until then another thread may still
    /// be relocating them.
    stack_maps: Option<StackMaps<'static>>,
}

impl Unit {
    /// # Safety
    ///
    /// The sections must stay mapped for as long as the unit is used.
    pub unsafe fn new(name: String, sections: Vec<Section>) -> Self {
        Self { name, sections, stack_maps: None }
    }

    fn bytes(&self, content: Content) -> impl Iterator<Item = &'static [u8]> {
        let sections = self.sections.iter().filter(move |section| section.content == content);
        // SAFETY: `new` requires them to be mapped, and nothing that is made of them outlives this.
        sections
            .map(|it| unsafe { slice::from_raw_parts(it.addresses.start as _, it.addresses.len()) })
    }

    /// The arrays of global roots.
    pub fn global_roots(&self) -> impl Iterator<Item = Range<usize>> {
        let sections = self.sections.iter().filter(|it| it.content == Content::GlobalRoots);
        sections.map(|section| section.addresses.clone())
    }

    /// The references in its other variables. An entry that is yet to be relocated has none.
    pub fn root_runs(&self) -> impl Iterator<Item = Run> {
        let words = self.bytes(Content::RootRuns).map(|bytes| bytes.as_chunks().0);
        words.flat_map(|words| words.as_chunks().0).map(|entry: &[_; 3]| {
            let [start, count, stride] = entry.map(usize::from_le_bytes);
            Run { start, count, stride }
        })
    }

    /// The address of each of its roots.
    pub fn roots(&self) -> impl Iterator<Item = *mut usize> {
        self.global_roots().map(Run::of_words).chain(self.root_runs()).flat_map(Run::slots)
    }

    /// The addresses of each section.
    pub fn extents(&self) -> impl Iterator<Item = Range<usize>> {
        self.sections.iter().map(|section| section.addresses.clone())
    }

    /// Whether `address` lies in one of the sections.
    pub fn holds(&self, address: usize) -> bool {
        self.sections.iter().any(|section| section.addresses.contains(&address))
    }

    /// Whether the function that starts at this address is listed as managed.
    pub fn is_managed(&self, function: usize) -> bool {
        let mut entries = self.bytes(Content::ManagedFunctions).flat_map(|it| it.as_chunks().0);
        entries.any(|entry| {
            function
                == entry.as_ptr().addr().wrapping_add_signed(i32::from_le_bytes(*entry) as isize)
        })
    }

    /// Drops the maps that have been read, so that they are read again.
    pub fn forget_stack_maps(&mut self) {
        self.stack_maps = None;
    }

    /// Reads the stack maps, unless that has been done.
    pub fn read_stack_maps(&mut self) -> Result<(), Fatal> {
        if self.stack_maps.is_none() {
            let mut maps = StackMaps::default();
            for format in Format::ALL {
                (self.bytes(Content::StackMaps(format)))
                    .try_for_each(|bytes| maps.add_section(format, bytes))
                    .map_err(|source| Fatal::BadStackMap { path: self.name.clone(), source })?;
            }
            self.stack_maps = Some(maps);
        }
        Ok(())
    }

    /// The stack map of the statepoint that has this return address, if it is one. The maps must
    /// have been read.
    pub fn stack_map(&self, address: usize) -> Result<Option<Entry<'_>>, Fatal> {
        let maps = self.stack_maps.as_ref().expect("they have been read");
        maps.find(address).map_err(|source| Fatal::BadStackMap { path: self.name.clone(), source })
    }

    fn wrong_collector(&self, built_for: &str) -> Result<(), Fatal> {
        let (path, linked) = (self.name.clone(), linked().name());
        Err(Fatal::WrongCollector { path, built_for: built_for.to_owned(), linked })
    }

    /// Refuses code that says it was built for another collector.
    pub fn check_collector(&self) -> Result<(), Fatal> {
        for mark in self.bytes(Content::Marks).flat_map(|bytes| bytes.chunks(MARK_SIZE)) {
            let mut words = mark.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            let head = [words.next(), words.next()];
            let is_named = |&kind: &Kind| head == [INTERFACE_VERSION, kind as u32].map(Some);
            let Some(built_for) = Kind::ALL.into_iter().find(is_named) else {
                return self.wrong_collector("a newer runtime");
            };
            if built_for != linked() {
                return self.wrong_collector(built_for.name());
            }
        }
        Ok(())
    }

    /// Refuses a whole file that has managed code but names no collector, if that code would need
    /// barriers.
    pub fn check_barriers(&self) -> Result<(), Fatal> {
        let has = |content| self.bytes(content).next().is_some();
        let is_managed = Format::ALL.into_iter().any(|format| has(Content::StackMaps(format)));
        match is_managed && !has(Content::Marks) && linked() != Kind::Semispace {
            true => self.wrong_collector("a collector without barriers"),
            false => Ok(()),
        }
    }
}
