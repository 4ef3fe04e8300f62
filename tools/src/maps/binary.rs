//! Finds the stack maps of an ELF file, and the code that each record is for.

use gc_mlir_maps::{Format, Record, Table, llvm};
use hashbrown::HashMap;
use object::{
    File, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation,
    RelocationTarget, Section, SymbolKind,
};

/// A place in the code. Only in an object file does it need a section; elsewhere that is 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    section: usize,
    pub offset: u64,
}

impl Address {
    fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// One section of maps.
pub struct Maps {
    pub format: Format,
    pub size: usize,
    /// Each record with its return address, in order.
    pub records: Vec<(Address, Record)>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not an ELF file that can be read: {0}")]
    Elf(#[from] object::Error),
    #[error("its stack maps cannot be read: {0}")]
    Maps(#[from] gc_mlir_maps::Error),
}

pub struct Binary<'a> {
    file: File<'a>,
    /// The start, the size and the name of each, in order.
    functions: Vec<(Address, u64, &'a [u8])>,
}

impl<'a> Binary<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut binary = Self { file: File::parse(bytes)?, functions: Vec::new() };
        let symbols = binary.file.symbols().chain(binary.file.dynamic_symbols());
        let functions = symbols.filter(|s| s.kind() == SymbolKind::Text && s.is_definition());
        let mut functions = Vec::from_iter(functions.filter_map(|symbol| {
            Some((binary.address_of(&symbol), symbol.size(), symbol.name_bytes().ok()?))
        }));
        functions.sort_unstable();
        binary.functions = functions;
        Ok(binary)
    }

    /// The function that `address` returns into, and how far into it that is. A last call that
    /// never returns has its return address just behind its function.
    pub fn function_at(&self, address: Address) -> Option<(&'a [u8], u64)> {
        let ahead = self.functions.partition_point(|function| function.0 < address);
        let &(start, size, name) = self.functions[..ahead].last()?;
        let distance = address.offset.wrapping_sub(start.offset);
        (start.section == address.section && distance <= size).then_some((name, distance))
    }

    pub fn is_linked(&self) -> bool {
        self.file.kind() != ObjectKind::Relocatable
    }

    pub fn maps(&self) -> Result<Vec<Maps>, Error> {
        let mut all = Vec::new();
        for section in self.file.sections() {
            let Some(format) = Format::of_section(section.name_bytes()?) else { continue };
            let mut records = self.records(&section, format)?;
            records.sort_by_key(|record| record.0);
            all.push(Maps { format, size: section.data()?.len(), records });
        }
        Ok(all)
    }

    fn records(&self, section: &Section, format: Format) -> Result<Vec<(Address, Record)>, Error> {
        let relocated = self.relocations(section);
        let code = |field: usize, stored: usize| {
            let in_place = Address { section: 0, offset: stored as u64 };
            relocated.get(&(field as u64)).copied().unwrap_or(in_place)
        };
        let mut records = Vec::new();
        match format {
            Format::Llvm => {
                for function in llvm::read(section.data()?)? {
                    let start = code(function.address_field, function.address);
                    let statepoints = function.statepoints.into_iter();
                    records.extend(statepoints.map(|(at, record)| (start.plus(at.into()), record)));
                }
            }
            Format::Compact => {
                for (position, table) in Table::all_in(section.data()?)? {
                    let own = (section.address() as usize).wrapping_add(position);
                    let start = code(position + Table::CODE_FIELD, table.code_start(own));
                    for (at, entry) in table.entries() {
                        records.push((start.plus(at.into()), entry.decode()?));
                    }
                }
            }
        }
        Ok(records)
    }

    /// What each field of `section` that is left to the linker or the loader will point to.
    fn relocations(&self, section: &Section) -> HashMap<u64, Address> {
        let (symbols, relocations): (_, Vec<_>) = match self.is_linked() {
            false => (self.file.symbol_table(), section.relocations().collect()),
            true => {
                let all = self.file.dynamic_relocations().into_iter().flatten();
                let within = all.map(|(at, one)| (at.wrapping_sub(section.address()), one));
                (self.file.dynamic_symbol_table(), within.collect())
            }
        };
        let resolve = |(at, relocation): (u64, Relocation)| {
            let start = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    self.address_of(&symbols.as_ref()?.symbol_by_index(index).ok()?)
                }
                _ => Address { section: 0, offset: 0 },
            };
            // A packed relocation leaves the address in the field.
            let is_whole = !relocation.has_implicit_addend();
            is_whole.then(|| (at, start.plus(relocation.addend().cast_unsigned())))
        };
        relocations.into_iter().filter_map(resolve).collect()
    }

    fn address_of<'s>(&self, symbol: &impl ObjectSymbol<'s>) -> Address {
        let section = symbol.section_index().filter(|_| !self.is_linked());
        Address { section: section.map_or(0, |index| index.0), offset: symbol.address() }
    }
}
