//! An ELF object in a form that can be edited, and its way back to bytes.

use std::collections::BTreeMap;

use object::{
    Endianness, elf,
    write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer},
};

/// Sections and symbols refer to each other by their indices here.
pub struct Object {
    pub sections: Vec<Section>,
    /// The first stands for no symbol.
    pub symbols: Vec<Symbol>,
}

/// A section, and an offset into it.
pub type Place = (usize, u64);

pub struct Section {
    pub name: Vec<u8>,
    pub ty: elf::SectionType,
    pub flags: elf::SectionFlags,
    /// Where it is in memory, or 0.
    pub address: u64,
    pub alignment: u64,
    pub entry_size: u64,
    /// It exceeds the length of `data` if the section takes no room in the file.
    pub size: u64,
    pub data: Vec<u8>,
    pub relocations: Vec<Rel>,
    pub link: Option<usize>,
    pub group: Option<Group>,
    /// The symbol that stands for its start.
    pub symbol: Option<usize>,
    /// It is not written, and neither are its symbols.
    pub is_removed: bool,
}

/// Sections that the linker keeps or drops together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group {
    /// The symbol that names it.
    pub signature: usize,
    /// With `GRP_COMDAT`, only one group of that name is kept.
    pub flags: u32,
}

pub struct Symbol {
    pub name: Vec<u8>,
    pub entry: Sym,
}

impl Section {
    pub fn new(name: &[u8], ty: elf::SectionType, flags: elf::SectionFlags) -> Self {
        let (entry_size, size, data, relocations, link, group, symbol, is_removed) =
            Default::default();
        let name = name.to_vec();
        Self {
            name,
            ty,
            flags,
            address: 0,
            alignment: 1,
            entry_size,
            size,
            data,
            relocations,
            link,
            group,
            symbol,
            is_removed,
        }
    }

    /// Returns the offset of what is appended.
    pub fn append(&mut self, data: &[u8], size: u64, alignment: u64) -> u64 {
        let start = self.size.next_multiple_of(alignment.max(1));
        (self.size, self.alignment) = (start + size, self.alignment.max(alignment));
        if self.ty != elf::SHT_NOBITS {
            self.data.resize(start as usize, 0);
            self.data.extend(data);
        }
        start
    }
}

impl Symbol {
    fn nameless(ty: elf::SymbolType, section: Option<u32>) -> Self {
        let entry = Sym {
            section,
            st_name: 0,
            st_info: elf::SymbolInfo::new(elf::STB_LOCAL, ty),
            st_other: elf::SymbolOther(0),
            st_shndx: elf::SHN_UNDEF,
            st_value: 0,
            st_size: 0,
        };
        Self { name: Vec::new(), entry }
    }

    pub fn is_local(&self) -> bool {
        self.entry.st_info.st_bind() == elf::STB_LOCAL
    }

    pub fn is_weak(&self) -> bool {
        self.entry.st_info.st_bind() == elf::STB_WEAK
    }

    pub fn move_to(&mut self, (section, offset): Place) {
        (self.entry.section, self.entry.st_value, self.entry.st_size) =
            (Some(section as u32), offset, 0);
    }

    pub fn is_defined(&self) -> bool {
        self.entry.section.is_some() || self.entry.st_shndx != elf::SHN_UNDEF
    }
}

impl Default for Object {
    fn default() -> Self {
        Self { sections: Vec::new(), symbols: vec![Symbol::nameless(elf::STT_NOTYPE, None)] }
    }
}

impl Object {
    pub fn add_section(&mut self, section: Section) -> usize {
        self.sections.push(section);
        self.sections.len() - 1
    }

    /// Adds a section that the linker keeps though nothing refers to it, unless it drops `group`.
    pub fn add_retained(&mut self, name: &str, group: Option<Group>) -> usize {
        let flags = elf::SHF_ALLOC | elf::SHF_GNU_RETAIN;
        let section = self.add_section(Section::new(name.as_bytes(), elf::SHT_PROGBITS, flags));
        group.into_iter().for_each(|group| self.join_group(section, group));
        section
    }

    /// Has the linker fill in the field at `at` from `target`.
    pub fn refer(&mut self, at: Place, r_type: elf::RelocationType, target: Place) {
        let (r_sym, r_addend) = (self.section_symbol(target.0) as u32, target.1 as i64);
        self.sections[at.0].relocations.push(Rel { r_offset: at.1, r_sym, r_type, r_addend });
    }

    /// Adds a symbol without a place, unless there is one of that name.
    pub fn add_undefined(&mut self, name: String, binding: elf::SymbolBind) -> usize {
        let known = self.symbols.iter().position(|symbol| symbol.name == name.as_bytes());
        known.unwrap_or_else(|| self.add_symbol(name, binding))
    }

    /// The same for a name that is new.
    pub fn add_symbol(&mut self, name: String, binding: elf::SymbolBind) -> usize {
        let mut entry = Symbol::nameless(elf::STT_NOTYPE, None).entry;
        entry.st_info = elf::SymbolInfo::new(binding, elf::STT_NOTYPE);
        self.symbols.push(Symbol { name: name.into_bytes(), entry });
        self.symbols.len() - 1
    }

    pub fn join_group(&mut self, section: usize, group: Group) {
        self.sections[section].group = Some(group);
        self.sections[section].flags |= elf::SHF_GROUP;
        // A symbol that only names the group needs a place too, or it would not be written.
        let signature = &mut self.symbols[group.signature];
        if signature.is_local() && !signature.is_defined() {
            signature.entry.section = Some(section as u32);
        }
    }

    pub fn section_symbol(&mut self, section: usize) -> usize {
        *self.sections[section].symbol.get_or_insert_with(|| {
            self.symbols.push(Symbol::nameless(elf::STT_SECTION, Some(section as u32)));
            self.symbols.len() - 1
        })
    }

    /// The symbols to write, in order: ELF wants the local ones first.
    fn kept_symbols(&self) -> Vec<usize> {
        let is_kept = |&index: &usize| {
            let symbol = &self.symbols[index];
            let is_present = symbol.is_defined() || !symbol.is_local();
            is_present
                && symbol.entry.section.is_none_or(|at| !self.sections[at as usize].is_removed)
        };
        let mut kept = Vec::from_iter((0..self.symbols.len()).filter(is_kept));
        kept.sort_by_key(|&index| !self.symbols[index].is_local());
        kept
    }

    pub fn to_bytes(&self) -> object::write::Result<Vec<u8>> {
        let sections = Vec::from_iter(self.sections.iter().enumerate().filter(|s| !s.1.is_removed));
        let relocation_names =
            Vec::from_iter(self.sections.iter().map(|s| [b".rela", &*s.name].concat()));
        let mut groups: BTreeMap<Group, Vec<_>> = BTreeMap::new();
        groups.extend(sections.iter().filter_map(|(_, s)| Some((s.group?, Vec::new()))));
        let mut bytes = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);

        // The writer is first told of everything, and then given it in the same order.
        writer.reserve_file_header();
        writer.reserve_null_section_index();
        let group_name = writer.add_section_name(b".group");
        groups.keys().for_each(|_| _ = writer.reserve_section_index());
        let mut reserved = vec![None; self.sections.len()];
        for &(index, section) in &sections {
            let own = (writer.reserve_section_index(), writer.add_section_name(&section.name));
            let relocations = (!section.relocations.is_empty()).then(|| {
                (writer.reserve_section_index(), writer.add_section_name(&relocation_names[index]))
            });
            if let Some(members) = section.group.and_then(|group| groups.get_mut(&group)) {
                members.extend([own].into_iter().chain(relocations).map(|entry| entry.0));
            }
            let offset = writer.reserve(section.data.len() as u64, section.alignment.min(16));
            reserved[index] = Some((own, offset, relocations.map(|entry| entry.1)));
        }
        let entry_of = |section: usize| reserved[section].expect("it is kept");
        let number_of = |section: usize| entry_of(section).0.0;
        let (kept, mut numbers) =
            (self.kept_symbols(), vec![Default::default(); self.symbols.len()]);
        writer.reserve_null_symbol_index();
        let names = Vec::from_iter(kept.iter().map(|&index| {
            let Symbol { name, entry } = &self.symbols[index];
            numbers[index] =
                writer.reserve_symbol_index(entry.section.map(|at| number_of(at as usize)));
            (!name.is_empty()).then(|| writer.add_string(name))
        }));
        let symtab = writer.reserve_symtab_section_index();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        let group_offsets =
            Vec::from_iter(groups.values().map(|members| writer.reserve_comdat(members.len())));
        let relocated = || sections.iter().filter(|entry| !entry.1.relocations.is_empty());
        let relocation_offsets =
            relocated().map(|(_, s)| writer.reserve_relocations(s.relocations.len(), true));
        let mut relocation_offsets = Vec::from_iter(relocation_offsets).into_iter();
        writer.reserve_symtab();
        writer.reserve_symtab_shndx();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        // GNU ld knows the retain flag only in objects of its own ABI.
        let (os_abi, e_type, e_machine) = (elf::ELFOSABI_GNU, elf::ET_REL, elf::EM_X86_64);
        writer.write_file_header(&FileHeader {
            os_abi,
            e_type,
            e_machine,
            ..Default::default()
        })?;
        for &(index, section) in &sections {
            writer.pad_until(entry_of(index).1);
            writer.write(&section.data);
        }
        for ((group, members), &offset) in groups.iter().zip(&group_offsets) {
            writer.pad_until(offset);
            writer.write(&group.flags.to_le_bytes());
            members.iter().for_each(|&member| writer.write_comdat_entry(member));
        }
        for (_, section) in relocated() {
            writer.write_align_relocation();
            for old in &section.relocations {
                writer.write_relocation(
                    true,
                    &Rel { r_sym: numbers[old.r_sym as usize].0, ..old.clone() },
                );
            }
        }
        writer.write_null_symbol();
        for (&index, name) in kept.iter().zip(names) {
            let entry = self.symbols[index].entry.clone();
            let section = entry.section.map(|at| number_of(at as usize).0);
            writer.write_symbol(&Sym { section, st_name: writer.string_offset(name), ..entry });
        }
        writer.write_symtab_shndx();
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        for ((group, members), offset) in groups.iter().zip(group_offsets) {
            writer.write_comdat_section_header(
                group_name,
                symtab,
                numbers[group.signature],
                offset,
                members.len(),
            );
        }
        for &(index, section) in &sections {
            let ((number, name), sh_offset, relocations) = entry_of(index);
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                sh_type: section.ty,
                sh_flags: section.flags,
                sh_addr: section.address,
                sh_offset,
                sh_size: section.size,
                sh_link: section.link.map_or(0, |link| number_of(link).0),
                sh_addralign: section.alignment,
                sh_entsize: section.entry_size,
                ..Default::default()
            });
            if let Some((name, offset)) =
                relocations.and_then(|name| Some((name, relocation_offsets.next()?)))
            {
                writer.write_relocation_section_header(
                    name,
                    number,
                    symtab,
                    offset,
                    section.relocations.len(),
                    true,
                );
            }
        }
        let locals = kept.iter().filter(|&&index| self.symbols[index].is_local()).count();
        writer.write_symtab_section_header(1 + locals as u32);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(bytes)
    }
}
