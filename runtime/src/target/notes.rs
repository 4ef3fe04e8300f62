//! The sections that an image's notes lead to.

use std::arch::global_asm;

use gc_mlir_maps::{
    Error,
    sections::{NOTE_OWNER, NOTE_TYPE, read_note},
};
use object::{LittleEndian, elf::FileHeader64, read::elf::NoteIterator};

use super::image::{Image, NamedRange};

// The notes that the compiler gives each object, for a program whose objects all come from `llc`.
global_asm!(
    ".irp name, gc_mlir_roots, gc_mlir_collector",
    ".pushsection \\name, \"awR\", @progbits",
    ".popsection",
    ".pushsection .note.gc-mlir.runtime, \"aR\", @note",
    ".p2align 2",
    ".long 8, 3f - 2f, {ty}",
    ".asciz \"gc-mlir\"",
    ".weak __start_\\name, __stop_\\name",
    ".hidden __start_\\name, __stop_\\name",
    "2: .quad __start_\\name - .",
    ".quad __stop_\\name - .",
    ".ascii \"\\name\"",
    "3: .p2align 2",
    ".popsection",
    ".endr",
    ty = const NOTE_TYPE,
);

/// What each note leads to. Several may cover the same addresses.
pub fn sections(image: &Image) -> Result<Vec<NamedRange>, Error> {
    let mut found = Vec::new();
    for header in image.headers(libc::PT_NOTE) {
        let notes = NoteIterator::<FileHeader64<_>>::new(
            LittleEndian,
            header.p_align,
            image.contents(header),
        );
        // A damaged note of another owner is not the runtime's to refuse.
        let notes = notes.into_iter().flatten().map_while(Result::ok);
        for note in notes.filter(|note| note.name() == NOTE_OWNER.as_bytes()) {
            let version = note.n_type(LittleEndian).0;
            if version != NOTE_TYPE {
                return Err(Error::Version { found: version as u8, known: NOTE_TYPE as u8 });
            }
            let (name, addresses) = read_note(note.desc()).ok_or(Error::Corrupt)?;
            found.push((name.to_vec(), addresses));
        }
    }
    Ok(found)
}
