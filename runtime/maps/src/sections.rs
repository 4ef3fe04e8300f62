//! The sections that go with the maps, and the ELF notes that lead to them.
//!
//! A loaded image has no section headers, but it has its notes. The description in one of ours is
//! two signed distances of 64 bits, each from its own field, to the start and to the end of a
//! section. Then comes the section's name.

use std::ops::Range;

use crate::WORD;

/// An array of the global roots.
pub const ROOTS: &str = "gc_mlir_roots";
/// The references in other variables. An entry is three words: the address of the first of a run,
/// their number, and their distance in bytes.
pub const ROOT_RUNS: &str = "gc_mlir_root_runs";
/// One entry from each object, which says what collector it was built for.
pub const MARKS: &str = "gc_mlir_collector";
/// The functions in which each call that may collect is a statepoint. An entry is the signed
/// distance of 32 bits from itself to the start of one.
pub const FUNCTIONS: &str = "gc_mlir_functions";

/// The owner of the notes.
pub const NOTE_OWNER: &str = "gc-mlir";
/// Their type, which is their version.
pub const NOTE_TYPE: u32 = 1;
/// Where the two distances are in a note.
pub const NOTE_FIELDS: [usize; 2] = [20, 28];
/// A note's address and size are multiples of this.
pub const NOTE_ALIGNMENT: usize = 4;

/// The note for a section, with both distances left to the linker.
pub fn note(section: &str) -> Vec<u8> {
    let header = [NOTE_OWNER.len() as u32 + 1, (2 * WORD + section.len()) as u32, NOTE_TYPE];
    let header = header.map(u32::to_le_bytes).concat();
    let mut bytes =
        [&header, NOTE_OWNER.as_bytes(), &[0], &[0; 2 * WORD], section.as_bytes()].concat();
    bytes.resize(bytes.len().next_multiple_of(NOTE_ALIGNMENT), 0);
    bytes
}

/// The name and the addresses of the section that a note leads to. `description` must lie where it
/// was loaded.
pub fn read_note(description: &[u8]) -> Option<(&[u8], Range<usize>)> {
    let (start, rest) = description.split_first_chunk::<WORD>()?;
    let (end, name) = rest.split_first_chunk::<WORD>()?;
    let follow =
        |field: &[u8; WORD]| field.as_ptr().addr().wrapping_add(usize::from_le_bytes(*field));
    Some((name, follow(start)..follow(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_distance_counts_from_its_own_field() {
        let mut bytes = note(ROOTS);
        for (field, distance) in NOTE_FIELDS.into_iter().zip([-100i64, 16]) {
            bytes[field..][..WORD].copy_from_slice(&distance.to_le_bytes());
        }
        let description = &bytes[NOTE_FIELDS[0]..][..bytes[4].into()];
        let own = description.as_ptr().addr();
        assert_eq!(read_note(description), Some((ROOTS.as_bytes(), own - 100..own + 24)));
    }
}
