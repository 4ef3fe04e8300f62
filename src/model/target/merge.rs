//! Joins objects into one, as `ld -r` would.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use object::{
    LittleEndian as Le, SectionIndex,
    elf::{self, FileHeader64, SectionHeader64},
    read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable},
    write::elf as write,
};

use super::elf::{Group, Object, Place, Section, Symbol};

type Header = FileHeader64<Le>;

/// An object that LLVM has written.
struct Input<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
}

/// A section's name, the numbers in its header, and its group.
type Identity<'a> = (&'a [u8], [u64; 4], Option<&'a [u8]>);

#[derive(Default)]
struct Merger<'a> {
    object: Object,
    /// The sections with equal names and headers are one.
    sections: HashMap<Identity<'a>, usize>,
    globals: HashMap<&'a [u8], usize>,
    /// They apply before symbols are matched, since inline assembly uses them.
    true_names: HashMap<&'a [u8], &'a [u8]>,
    /// The input that each group comes from. Later copies are dropped.
    groups: HashMap<&'a [u8], usize>,
    /// Whether they stay instead, unused. Nothing here can drop their unwind entries.
    keeps_copies: bool,
    /// The names that have two definitions, of which neither is weak.
    clashes: Vec<Vec<u8>>,
}

/// Joins `inputs`. Each of `locals` is the name of a symbol in them, and the name under which it
/// becomes local.
pub fn merge(inputs: &[Vec<u8>], locals: &[[Vec<u8>; 2]]) -> object::Result<Object> {
    let true_names = locals.iter().map(|[shared, own]| (&**shared, &**own)).collect();
    let mut merger = Merger { true_names, ..Merger::default() };
    merger.add_all(inputs)?;
    for &index in locals.iter().filter_map(|[_, name]| merger.globals.get(&**name)) {
        let entry = &mut merger.object.symbols[index].entry;
        entry.st_info = elf::SymbolInfo::new(elf::STB_LOCAL, entry.st_info.st_type());
        entry.st_other = entry.st_other.with_visibility(elf::STV_DEFAULT);
    }
    Ok(merger.object)
}

/// Joins the objects of a program's files. Also returns the names that are defined twice.
pub fn link(inputs: &[Vec<u8>]) -> object::Result<(Object, Vec<Vec<u8>>)> {
    let mut merger = Merger { keeps_copies: true, ..Merger::default() };
    merger.add_all(inputs)?;
    Ok((merger.object, merger.clashes))
}

impl<'a> Merger<'a> {
    fn add_all(&mut self, inputs: &'a [Vec<u8>]) -> object::Result<()> {
        inputs.iter().enumerate().try_for_each(|(turn, bytes)| {
            let sections = Header::parse(&**bytes)?.sections(Le, &**bytes)?;
            let symbols = sections.symbols(Le, &**bytes, elf::SHT_SYMTAB)?;
            self.add(&Input { bytes, sections, symbols }, turn)
        })
    }
    fn add(&mut self, input: &Input<'a>, turn: usize) -> object::Result<()> {
        let mut signatures = BTreeMap::new();
        for header in input.sections.iter() {
            if let Some((flags, members)) = header.group(Le, input.bytes)? {
                let symbol = object::SymbolIndex(header.sh_info(Le) as usize);
                let name = input.symbols.symbol_name(Le, input.symbols.symbol(symbol)?)?;
                let group = Group { signature: symbol.0, flags: flags.0 };
                signatures.extend(members.iter().map(|at| (at.get(Le) as usize, (name, group))));
            }
        }

        let mut placements: Vec<Option<Place>> = vec![None; input.sections.len()];
        let mut contents =
            Vec::from_iter(input.sections.enumerate().filter(|entry| has_content(entry.1)));
        contents.sort_by_key(|(_, header)| header.sh_link(Le) != 0);
        for (SectionIndex(index), header) in contents {
            let group = signatures.get(&index).map(|signature| signature.0);
            let is_first =
                group.is_none_or(|group| *self.groups.entry(group).or_insert(turn) == turn);
            if is_first || self.keeps_copies {
                let link = placements[header.sh_link(Le) as usize].map(|placement| placement.0);
                placements[index] = Some(self.append(input, header, group, link)?);
            }
        }

        let symbols = self.add_symbols(input, &placements)?;
        for (&index, &(_, group)) in &signatures {
            if let Some((section, _)) = placements[index] {
                self.object
                    .join_group(section, Group { signature: symbols[group.signature].0, ..group });
            }
        }
        for header in input.sections.iter() {
            let Some((relocations, _)) = header.rela(Le, input.bytes)? else {
                continue;
            };
            let Some((section, start)) = placements[header.sh_info(Le) as usize] else {
                continue;
            };
            self.object.sections[section].relocations.extend(relocations.iter().map(|old| {
                let (symbol, shift) = symbols[old.r_sym(Le, false) as usize];
                write::Rel {
                    r_offset: start + old.r_offset(Le),
                    r_sym: symbol as u32,
                    r_type: old.r_type(Le, false),
                    r_addend: old.r_addend(Le) + shift as i64,
                }
            }));
        }
        Ok(())
    }

    fn append(
        &mut self,
        input: &Input<'a>,
        header: &SectionHeader64<Le>,
        group: Option<&'a [u8]>,
        link: Option<usize>,
    ) -> object::Result<Place> {
        let name = input.sections.section_name(Le, header)?;
        // Assemblers differ on the type of the unwind table, and there must be only one.
        let ty = if name == b".eh_frame" { elf::SHT_X86_64_UNWIND } else { header.sh_type(Le) };
        let (flags, entry_size) = (header.sh_flags(Le), header.sh_entsize(Le));
        let kind = [ty.0.into(), flags.0, entry_size, link.map_or(u64::MAX, |link| link as u64)];
        let index = *self.sections.entry((name, kind, group)).or_insert_with(|| {
            self.object.add_section(Section { entry_size, link, ..Section::new(name, ty, flags) })
        });
        let (data, alignment) = (header.data(Le, input.bytes)?, header.sh_addralign(Le));
        Ok((index, self.object.sections[index].append(data, header.sh_size(Le), alignment)))
    }

    /// For each symbol of the input, the one that stands for it, and what to add to that.
    fn add_symbols(
        &mut self,
        input: &Input<'a>,
        placements: &[Option<Place>],
    ) -> object::Result<Vec<(usize, u64)>> {
        let mut mapped = vec![(0, 0)];
        for (index, old) in input.symbols.enumerate().skip(1) {
            let home = input.symbols.symbol_section(Le, old, index)?;
            let placement = home.and_then(|home| placements[home.0]);
            if let (elf::STT_SECTION, Some((section, start))) = (old.st_type(), placement) {
                mapped.push((self.object.section_symbol(section), start));
                continue;
            }
            let name = input.symbols.symbol_name(Le, old)?;
            let name = self.true_names.get(name).copied().unwrap_or(name);
            let entry = write::Sym {
                section: placement.map(|placement| placement.0 as u32),
                st_name: 0,
                st_info: old.st_info(),
                st_other: old.st_other(),
                st_shndx: if home.is_some() { elf::SHN_UNDEF } else { old.st_shndx(Le) },
                st_value: placement.map_or(0, |placement| placement.1) + old.st_value(Le),
                st_size: old.st_size(Le),
            };
            let (symbol, symbols) =
                (Symbol { name: name.to_vec(), entry }, &mut self.object.symbols);
            let index = match symbol.is_local() {
                true => symbols.len(),
                false => *self.globals.entry(name).or_insert(symbols.len()),
            };
            let rank = |it: &Symbol| (it.is_defined(), !it.is_weak(), it.entry.section.is_some());
            let is_shared = placement
                .is_some_and(|it| self.object.sections[it.0].flags.0 & elf::SHF_GROUP.0 != 0);
            match symbols.get_mut(index) {
                None => symbols.push(symbol),
                Some(known) if rank(&symbol) > rank(known) => *known = symbol,
                Some(_) if rank(&symbol) == (true, true, true) && !is_shared => {
                    self.clashes.push(symbol.name)
                }
                Some(_) => {}
            }
            mapped.push((index, 0));
        }
        Ok(mapped)
    }
}

/// The other sections are written anew.
fn has_content(header: &SectionHeader64<Le>) -> bool {
    let tables =
        [elf::SHT_GROUP, elf::SHT_RELA, elf::SHT_STRTAB, elf::SHT_SYMTAB, elf::SHT_SYMTAB_SHNDX];
    header.sh_type(Le) != elf::SHT_NULL && !tables.contains(&header.sh_type(Le))
}
