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
    let others = match file::sections(image, Section::is_read) {
        Some(listed) => listed,
        None => {
            let maps = Vec::from_iter(Format::ALL.into_iter().flat_map(|it| search(image, it)));
            // Global roots cannot be told from other words.
            if !maps.is_empty() && !noted.iter().any(|section| section.0 == ROOTS.as_bytes()) {
                return Err(Fatal::UnreadableImage(image.title()));
            }
            maps
        }
    };
    let all = noted.into_iter().chain(others);
    let all = join(all.filter_map(|(name, addresses)| Section::new(&name, addresses)).collect());
    match all.iter().all(|section| image.holds(&section.addresses)) {
        true => Ok(all),
        false => Err(bad_map(gc_mlir_maps::Error::Corrupt)),
    }
}

/// Makes one section of those that overlap or touch, so that no root is listed twice.
fn join(mut sections: Vec<Section>) -> Vec<Section> {
    sections.sort_by_key(|section| section.addresses.start);
    sections.dedup_by(|next, Section { content, addresses }| {
        let joins = next.content == *content && next.addresses.start <= addresses.end;
        if joins {
            addresses.end = addresses.end.max(next.addresses.end);
        }
        joins
    });
    sections
}

fn search(image: &Image, format: Format) -> Vec<NamedRange> {
    let tables = image.segments().flat_map(|segment| format.search(segment));
    let addresses = |table: &[u8]| table.as_ptr().addr()..table.as_ptr().addr() + table.len();
    tables.map(|table| (format.section().into(), addresses(table))).collect()
}
