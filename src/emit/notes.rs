//! Adds the notes by which the runtime finds an object's sections once they are loaded.

use gc_mlir_maps::{
    Format,
    sections::{self, MARKS, ROOTS},
};
use object::{elf, write::elf::Rel};

use super::elf::{Group, Object, Section};

/// Gives a note to each section that the runtime reads, but for LLVM's: the linker says where a
/// section starts and ends only if its name is an identifier of C.
pub fn add(object: &mut Object) {
    let has = |object: &Object, name: &str| {
        object.sections.iter().any(|section| section.name == name.as_bytes() && !section.is_removed)
    };
    let noted = [Format::Compact.section(), ROOTS, MARKS];
    if !(has(object, Format::Llvm.section()) || noted.iter().any(|name| has(object, name))) {
        return;
    }
    // The notes then also cover what objects from other compilers have in these.
    for name in [ROOTS, MARKS] {
        if !has(object, name) {
            let empty = object.add_retained(name, None);
            object.sections[empty].flags |= elf::SHF_WRITE;
        }
    }
    for name in noted {
        if has(object, name) {
            add_note(object, name);
        }
    }
}

fn add_note(object: &mut Object, section: &str) {
    let flags = elf::SHF_ALLOC | elf::SHF_GNU_RETAIN;
    let home = object.add_section(Section::new(b".note.gc-mlir", elf::SHT_NOTE, flags));
    // Every object has the same note, and an image needs one.
    let signature = object.add_undefined(format!("gc.note.{section}"), elf::STB_LOCAL);
    object.join_group(home, Group { signature, flags: elf::GRP_COMDAT.0 });

    let note = sections::note(section);
    object.sections[home].append(&note, note.len() as u64, sections::NOTE_ALIGNMENT as u64);
    for (field, end) in sections::NOTE_FIELDS.into_iter().zip(["start", "stop"]) {
        // It is weak because a linker may drop a section that is empty. GNU ld then takes a distance
        // of 64 bits, but none of 32.
        let symbol = object.add_undefined(format!("__{end}_{section}"), elf::STB_WEAK);
        let entry = &mut object.symbols[symbol].entry;
        entry.st_other = entry.st_other.with_visibility(elf::STV_HIDDEN);
        let (r_offset, r_sym, r_type) = (field as u64, symbol as u32, elf::R_X86_64_PC64);
        object.sections[home].relocations.push(Rel { r_offset, r_sym, r_type, r_addend: 0 });
    }
}
