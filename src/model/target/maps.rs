//! Gives an object's stack maps their final form.
//!
//! A function's name may come to stand for other code than what its map describes. So a map names
//! its code by section, and is in the same group, to be dropped with it.

use std::{collections::BTreeMap, mem};

use gc_mlir_maps::{Error, Format, Table, llvm};
use hashbrown::HashMap;
use object::{elf, write::elf::Rel};

use super::elf::{Group, Object, Place};

/// The functions of one group, or of none, each with its code.
type Members<'a> = Vec<(&'a llvm::Function, Place)>;

/// Leaves the maps in `format`, in sections that link into any executable or library.
pub fn finish(object: &mut Object, format: Format) -> Result<(), Error> {
    let name = Format::Llvm.section().as_bytes();
    let Some(maps) = object.sections.iter().position(|section| section.name == name) else {
        return Ok(());
    };
    let bytes = mem::take(&mut object.sections[maps].data);
    let relocations = mem::take(&mut object.sections[maps].relocations);
    let places = relocations.iter().filter_map(|at| Some((at.r_offset, target(object, at)?)));
    let places: HashMap<_, _> = places.collect();
    let functions = llvm::read(&bytes)?;
    let mut groups: BTreeMap<Option<Group>, Members> = BTreeMap::new();
    for function in &functions {
        let &code = places.get(&(function.address_field as u64)).ok_or(Error::Corrupt)?;
        groups.entry(object.sections[code.0].group).or_default().push((function, code));
    }

    object.sections[maps].is_removed = true;
    // The program has its own use for any other record, and looks for it in LLVM's section.
    let has_other_records = functions.iter().any(|function| function.has_other_records);
    let format = if has_other_records { Format::Llvm } else { format };
    for (index, (group, members)) in groups.into_iter().enumerate() {
        let home = object.add_retained(format.section(), group);
        match format {
            Format::Compact => write_compact(object, home, &members),
            Format::Llvm => write_llvm(object, home, &members, &bytes),
        }
        if format == Format::Llvm && index == 0 {
            move_labels(object, maps, home);
        }
    }
    Ok(())
}

/// The function that a relocation names.
fn target(object: &Object, relocation: &Rel) -> Option<Place> {
    let symbol = &object.symbols[relocation.r_sym as usize].entry;
    Some((symbol.section? as usize, symbol.st_value.wrapping_add_signed(relocation.r_addend)))
}

/// Writes a table for each section of code.
fn write_compact(object: &mut Object, home: usize, members: &Members) {
    let mut by_section: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for &(function, (code, start)) in members {
        let statepoints =
            function.statepoints.iter().map(|(at, record)| (start as u32 + at, record));
        by_section.entry(code).or_default().extend(statepoints);
    }
    for (code, statepoints) in by_section {
        let table = Table::write(statepoints);
        let start =
            object.sections[home].append(&table, table.len() as u64, Table::ALIGNMENT as u64);
        object.refer((home, start + Table::CODE_FIELD as u64), elf::R_X86_64_PC32, (code, 0));
    }
}

/// Writes one table, of what `section` says about `members`.
fn write_llvm(object: &mut Object, home: usize, members: &Members, section: &[u8]) {
    let (table, address_fields) = llvm::extract(section, members.iter().map(|member| member.0));
    object.sections[home].append(&table, table.len() as u64, llvm::ALIGNMENT as u64);
    // It holds absolute addresses, which would otherwise need text relocations.
    object.sections[home].flags |= elf::SHF_WRITE;
    for (field, &(_, code)) in address_fields.into_iter().zip(members) {
        object.refer((home, field as u64), elf::R_X86_64_64, code);
    }
}

/// A runtime of the program's own may look for LLVM's label, `__LLVM_StackMaps`.
fn move_labels(object: &mut Object, from: usize, to: usize) {
    let labels = object.symbols.iter_mut().filter(|it| it.entry.section == Some(from as u32));
    labels.for_each(|label| (label.entry.section, label.entry.st_value) = (Some(to as u32), 0));
}
