//! Gives an object's stack maps their final form.

use std::collections::BTreeMap;

use gc_mlir_maps::{Error, Format, Table, llvm};
use hashbrown::HashMap;
use object::{elf, write::elf::Rel};

use super::elf::{Object, Section};

/// Leaves the maps in `format`, in sections that link into any executable or library.
pub fn finish(object: &mut Object, format: Format) -> Result<(), Error> {
    let is_llvm = |section: &Section| section.name == Format::Llvm.section().as_bytes();
    let Some(maps) = object.sections.iter().position(is_llvm) else {
        return Ok(());
    };
    if format == Format::Compact {
        let functions = llvm::read(&object.sections[maps].data)?;
        // The program has its own use for any other record, and looks for it in LLVM's section.
        if !functions.iter().any(|function| function.has_other_records) {
            return compact(object, maps, &functions);
        }
    }
    make_linkable(object, maps);
    Ok(())
}

/// The section and the offset of the function that a relocation names.
fn target(object: &Object, relocation: &Rel) -> Option<(usize, u64)> {
    let symbol = &object.symbols[relocation.r_sym as usize].entry;
    Some((symbol.section? as usize, symbol.st_value.wrapping_add_signed(relocation.r_addend)))
}

/// LLVM's maps hold absolute addresses in a read-only section that nothing refers to. Making it
/// writable avoids text relocations, and retaining it keeps it from `--gc-sections`.
fn make_linkable(object: &mut Object, maps: usize) {
    object.sections[maps].flags |= elf::SHF_WRITE | elf::SHF_GNU_RETAIN;
    // A function's name may come to stand for other code than what the map describes. Only a
    // section in a group cannot be named in its place, as the linker may drop that.
    for index in 0..object.sections[maps].relocations.len() {
        let place = target(object, &object.sections[maps].relocations[index]);
        if let Some((code, offset)) = place.filter(|place| object.sections[place.0].group.is_none())
        {
            let symbol = object.section_symbol(code) as u32;
            let relocation = &mut object.sections[maps].relocations[index];
            (relocation.r_sym, relocation.r_addend) = (symbol, offset as i64);
        }
    }
}

/// Replaces LLVM's maps with a table for each section of code. That of a section in a group is in
/// the group too, and is dropped with it.
fn compact(object: &mut Object, maps: usize, functions: &[llvm::Function]) -> Result<(), Error> {
    let old = &object.sections[maps];
    let places = old.relocations.iter().filter_map(|at| Some((at.r_offset, target(object, at)?)));
    let places: HashMap<_, _> = places.collect();
    let mut by_section: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for function in functions {
        let &(code, start) = places.get(&(function.address_field as u64)).ok_or(Error::Corrupt)?;
        let statepoints =
            function.statepoints.iter().map(|(at, record)| (start as u32 + at, record));
        by_section.entry(code).or_default().extend(statepoints);
    }
    object.sections[maps].is_removed = true;

    let mut homes = HashMap::new();
    for (code, statepoints) in by_section {
        let (group, table) = (object.sections[code].group, Table::write(statepoints));
        let home = *homes.entry(group).or_insert_with(|| {
            let flags = elf::SHF_ALLOC | elf::SHF_GNU_RETAIN;
            let flags = if group.is_some() { flags | elf::SHF_GROUP } else { flags };
            let name = Format::Compact.section().as_bytes();
            object.add_section(Section { group, ..Section::new(name, elf::SHT_PROGBITS, flags) })
        });
        let r_sym = object.section_symbol(code) as u32;
        let start =
            object.sections[home].append(&table, table.len() as u64, Table::ALIGNMENT as u64);
        let r_offset = start + Table::CODE_FIELD as u64;
        object.sections[home].relocations.push(Rel {
            r_offset,
            r_sym,
            r_type: elf::R_X86_64_PC32,
            r_addend: 0,
        });
    }
    Ok(())
}
