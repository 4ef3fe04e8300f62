//! ELF files, for what they tell about code that is in memory: its sections, its functions and its
//! debug information.
//!
//! A JIT describes its code as it does for a debugger, by an object file whose section headers have
//! the addresses to which it was loaded.

use std::ops::Range;

use object::{
    LittleEndian as Le, ReadRef, SymbolIndex,
    elf::{self, FileHeader64, SectionHeader64, Sym64},
    read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable},
};

use super::image::NamedRange;

type Header = FileHeader64<Le>;

/// A linked file, or such an object.
pub struct Elf<'a, R: ReadRef<'a>> {
    data: R,
    is_linked: bool,
    sections: SectionTable<'a, Header, R>,
    symbols: SymbolTable<'a, Header, R>,
}

fn is_loaded(header: &SectionHeader64<Le>) -> bool {
    header.sh_flags(Le).0 & elf::SHF_ALLOC.0 != 0 && header.sh_addr(Le) != 0
}

impl<'a, R: ReadRef<'a>> Elf<'a, R> {
    pub fn parse(data: R) -> object::Result<Self> {
        let header = Header::parse(data)?;
        let sections = header.sections(Le, data)?;
        let mut symbols = sections.symbols(Le, data, elf::SHT_SYMTAB)?;
        if symbols.is_empty() {
            symbols = sections.symbols(Le, data, elf::SHT_DYNSYM)?;
        }
        Ok(Self { data, is_linked: header.e_type(Le) != elf::ET_REL, sections, symbols })
    }

    /// The sections that are in memory.
    pub fn loaded_sections(&self) -> Vec<NamedRange> {
        let named = |header: &SectionHeader64<Le>| {
            let start = header.sh_addr(Le) as usize;
            let name = self.sections.section_name(Le, header).ok()?;
            Some((name.to_vec(), start..start.checked_add(header.sh_size(Le) as usize)?))
        };
        self.sections.iter().filter(|header| is_loaded(header)).filter_map(named).collect()
    }

    fn value_of(&self, symbol: &Sym64<Le>, index: SymbolIndex) -> Option<u64> {
        let home = self.sections.section(self.symbols.symbol_section(Le, symbol, index).ok()??);
        let home = Some(home.ok()?).filter(|home| !self.is_linked && is_loaded(home));
        Some(symbol.st_value(Le).wrapping_add(home.map_or(0, |home| home.sh_addr(Le))))
    }

    /// The addresses and the name of each function.
    pub fn functions(&self) -> impl Iterator<Item = (Range<u64>, &'a [u8])> {
        let functions = self.symbols.enumerate().filter(|it| it.1.st_type() == elf::STT_FUNC);
        functions.filter_map(|(index, symbol)| {
            let start = self.value_of(symbol, index)?;
            let name = self.symbols.symbol_name(Le, symbol).ok()?;
            Some((start..start.checked_add(symbol.st_size(Le))?, name))
        })
    }

    /// A section of debug information, with its addresses filled in, unless it is compressed.
    pub fn debug_section(&self, name: &str) -> Option<Vec<u8>> {
        let (index, header) = self.sections.section_by_name(Le, name.as_bytes())?;
        (header.sh_flags(Le).0 & elf::SHF_COMPRESSED.0 == 0).then_some(())?;
        let mut bytes = header.data(Le, self.data).ok()?.to_vec();
        let own = self.sections.iter().filter(|it| !self.is_linked && it.info_link(Le) == index);
        for relocation in own.filter_map(|it| it.rela(Le, self.data).ok()?).flat_map(|it| it.0) {
            let size = match relocation.r_type(Le, false) {
                elf::R_X86_64_64 => 8,
                elf::R_X86_64_32 => 4,
                _ => continue,
            };
            let index = SymbolIndex(relocation.r_sym(Le, false) as usize);
            let value = self.value_of(self.symbols.symbol(index).ok()?, index).unwrap_or(0);
            let value = value.wrapping_add_signed(relocation.r_addend(Le)).to_le_bytes();
            let field = bytes.get_mut(relocation.r_offset(Le) as usize..)?.get_mut(..size)?;
            field.copy_from_slice(&value[..size]);
        }
        Some(bytes)
    }
}
