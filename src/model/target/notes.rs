//! Adds the notes by which the runtime finds an object's sections once they are loaded.

use gc_mlir_maps::{
    Format,
    sections::{self, FUNCTIONS, MARKS, ROOTS},
};
use object::{elf, write::elf::Rel};

use super::elf::{Group, Object, Section};

/// Gives a note to each section that the runtime reads, but for LLVM's: the linker says where a
/// section starts and ends only if its name is an identifier of C.
pub fn add(object: &mut Object) {
    let has = |object: &Object, name: &str| named(object, name).next().is_some();
    let noted = [Format::Compact.section(), FUNCTIONS, ROOTS, sections::ROOT_RUNS, MARKS];
    if !(has(object, Format::Llvm.section()) || noted.iter().any(|name| has(object, name))) {
        return;
    }
    // The runtime must also learn that an image has no roots, or that `llc` has added some.
    for name in [ROOTS, MARKS] {
        if !has(object, name) {
            let empty = object.add_retained(name, None);
            object.sections[empty].flags |= elf::SHF_WRITE;
        }
    }
    let names_runtime = object.symbols.iter().any(|symbol| symbol.name.starts_with(b"gc_mlir_"));
    for name in noted {
        match Vec::from_iter(named(object, name)) {
            sections if sections.is_empty() => {}
            _ if names_runtime => note_linked_section(object, name),
            // An object for a collector of the program's own is to have none of our symbols.
            sections => sections.into_iter().for_each(|at| note_own_section(object, name, at)),
        }
    }
}

fn named(object: &Object, name: &str) -> impl Iterator<Item = usize> {
    let sections = object.sections.iter().enumerate();
    sections.filter(move |(_, it)| it.name == name.as_bytes() && !it.is_removed).map(|it| it.0)
}

/// Adds a note whose distances are yet to be filled in.
fn add_note(object: &mut Object, name: &str) -> usize {
    let flags = elf::SHF_ALLOC | elf::SHF_GNU_RETAIN;
    let home = object.add_section(Section::new(b".note.gc-mlir", elf::SHT_NOTE, flags));
    let note = sections::note(name);
    object.sections[home].append(&note, note.len() as u64, sections::NOTE_ALIGNMENT as u64);
    home
}

/// The note covers this object's share of the linked section.
fn note_own_section(object: &mut Object, name: &str, section: usize) {
    let Section { group, size, .. } = object.sections[section];
    let home = add_note(object, name);
    group.into_iter().for_each(|group| object.join_group(home, group));
    for (field, offset) in sections::NOTE_FIELDS.into_iter().zip([0, size]) {
        object.refer((home, field as u64), elf::R_X86_64_PC64, (section, offset));
    }
}

/// The note covers all of it, and so what objects from `llc` have there too.
fn note_linked_section(object: &mut Object, section: &str) {
    let home = add_note(object, section);
    // Every object has the same note, and an image needs one.
    let signature = object.add_undefined(format!("gc.note.{section}"), elf::STB_LOCAL);
    object.join_group(home, Group { signature, flags: elf::GRP_COMDAT.0 });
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
