//! Finds the sections of an image.
//!
//! Its notes lead to them. But `llc` writes no notes, and none can lead to `.llvm_stackmaps`. So
//! the rest comes from the section headers of its file or, failing that, from a search for maps.

use gc_mlir_maps::{Format, sections::ROOTS};

use super::section::Section;
use crate::{
    support::error::Fatal,
    target::{
        file,
        image::{Image, NamedRange},
        notes,
    },
};

/// Every section of `image` that the runtime reads.
pub fn sections(image: &Image) -> Result<Vec<Section>, Fatal> {
    let bad_map = |source| Fatal::BadStackMap { path: image.title(), source };
    let noted = notes::sections(image).map_err(bad_map)?;
    let has_note = |name: &[u8]| noted.iter().any(|section| section.0 == name);
    let others = match file::sections(image, Section::is_read) {
        Some(listed) => listed.into_iter().filter(|section| !noted.contains(section)).collect(),
        None => {
            let formats = Format::ALL.into_iter().filter(|it| !has_note(it.section().as_bytes()));
            let maps = Vec::from_iter(formats.flat_map(|format| search(image, format)));
            // Global roots cannot be told from other words.
            if !maps.is_empty() && !has_note(ROOTS.as_bytes()) {
                return Err(Fatal::UnreadableImage(image.title()));
            }
            maps
        }
    };
    let all = noted.into_iter().chain(others);
    let all = Vec::from_iter(all.filter_map(|(name, addresses)| Section::new(&name, addresses)));
    match all.iter().all(|section| image.holds(&section.addresses)) {
        true => Ok(all),
        false => Err(bad_map(gc_mlir_maps::Error::Corrupt)),
    }
}

fn search(image: &Image, format: Format) -> Vec<NamedRange> {
    let tables = image.segments().flat_map(|segment| format.search(segment));
    let addresses = |table: &[u8]| table.as_ptr().addr()..table.as_ptr().addr() + table.len();
    tables.map(|table| (format.section().into(), addresses(table))).collect()
}
