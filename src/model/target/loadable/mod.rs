//! Readies object files to be linked into a running process, where no loader helps.

mod thread_locals;

use hashbrown::HashSet;
use object::elf;

pub use self::thread_locals::MUTATOR_OFFSET;
use super::{
    elf::{Object, Place, Section},
    merge,
};

/// The C++ ABI ties destructors to the address of this, which each object gets for itself.
pub const HANDLE: &str = "__dso_handle";

/// A symbol that other objects can name.
pub struct Shared {
    /// Its name in the object file.
    pub name: Vec<u8>,
    /// A definition that yields to an earlier one, or an import that may be missing.
    pub is_weak: bool,
    /// Whether it is a thread-local variable.
    pub is_thread_local: bool,
}

/// Objects that have been joined into one.
pub struct Loadable {
    object: Object,
    thread_locals: HashSet<usize>,
    /// The section for what is added here.
    added: usize,
}

fn is_loaded(section: &Section) -> bool {
    section.flags.0 & elf::SHF_ALLOC.0 != 0 && !section.is_removed
}

impl Loadable {
    /// Joins ELF objects, or says why they cannot be loaded.
    pub fn new(objects: &[Vec<u8>]) -> Result<Self, String> {
        let (mut object, clashes) = merge::link(objects).map_err(|reason| reason.to_string())?;
        if let Some(name) = clashes.first() {
            return Err(format!("{:?} is defined twice", String::from_utf8_lossy(name)));
        }
        for section in &mut object.sections {
            // The runtime is told of each section, and needs no notes.
            section.is_removed |= section.ty == elf::SHT_NOTE;
            section.flags.0 &= !(elf::SHF_GROUP.0 | elf::SHF_LINK_ORDER.0);
            (section.group, section.link) = (None, None);
        }
        let flags = elf::SHF_ALLOC | elf::SHF_WRITE;
        let added = object.add_section(Section::new(b"gc.added", elf::SHT_PROGBITS, flags));
        let mut loadable = Self { object, thread_locals: HashSet::new(), added };
        let handle = loadable.add_words(&[0]);
        let symbol = loadable.object.add_undefined(HANDLE.to_owned(), elf::STB_WEAK);
        loadable.define(symbol, handle);
        loadable.replace_thread_locals()?;
        Ok(loadable)
    }

    fn add_words(&mut self, words: &[u64]) -> Place {
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        (self.added, self.object.sections[self.added].append(&bytes, bytes.len() as u64, 8))
    }

    /// Defines a symbol that other objects do not see.
    fn define(&mut self, index: usize, place: Place) {
        let symbol = &mut self.object.symbols[index];
        symbol.move_to(place);
        symbol.entry.st_info = elf::SymbolInfo::new(elf::STB_WEAK, elf::STT_NOTYPE);
        symbol.entry.st_other = symbol.entry.st_other.with_visibility(elf::STV_HIDDEN);
    }

    fn shared(&self, index: usize) -> Shared {
        let (symbol, is_thread_local) =
            (&self.object.symbols[index], self.thread_locals.contains(&index));
        Shared { name: symbol.name.clone(), is_weak: symbol.is_weak(), is_thread_local }
    }

    fn exported(&self) -> impl Iterator<Item = usize> {
        (0..self.object.symbols.len()).filter(|&index| {
            let symbol = &self.object.symbols[index];
            let is_own = symbol.is_weak() && symbol.entry.st_other.visibility() == elf::STV_HIDDEN;
            let home = symbol.entry.section.map(|at| &self.object.sections[at as usize]);
            !symbol.is_local() && !is_own && symbol.is_defined() && home.is_none_or(is_loaded)
        })
    }

    /// What it defines for others.
    pub fn exports(&self) -> Vec<Shared> {
        self.exported().map(|index| self.shared(index)).collect()
    }

    /// Imports each weak symbol that `exists` already, in place of defining it.
    pub fn yield_to(&mut self, exists: impl Fn(&[u8]) -> bool) {
        for index in Vec::from_iter(self.exported()) {
            let symbol = &mut self.object.symbols[index];
            if symbol.is_weak() && exists(&symbol.name) {
                (symbol.entry.section, symbol.entry.st_shndx) = (None, elf::SHN_UNDEF);
                (symbol.entry.st_value, symbol.entry.st_size) = (0, 0);
            }
        }
    }

    fn used_symbols(&self) -> HashSet<usize> {
        let relocations = self.loaded().flat_map(|it| &it.1.relocations);
        relocations.map(|relocation| relocation.r_sym as usize).collect()
    }

    /// What it needs from others, besides what the linker defines.
    pub fn imports(&self) -> Vec<Shared> {
        let is_the_linkers = |name: &[u8]| {
            let bounded = name.strip_prefix(b"__start_").or(name.strip_prefix(b"__stop_"));
            name == b"_GLOBAL_OFFSET_TABLE_"
                || bounded.is_some_and(|name| self.loaded().any(|it| it.1.name == name))
        };
        let (used, symbols) = (self.used_symbols(), self.object.symbols.iter().enumerate());
        let needed = symbols.filter(|(index, it)| {
            used.contains(index) && !it.is_local() && !it.is_defined() && !is_the_linkers(&it.name)
        });
        needed.map(|it| self.shared(it.0)).collect()
    }

    /// Puts addresses where the search for code that is in use finds them.
    pub fn hold(&mut self, addresses: &[u64]) {
        self.add_words(addresses);
    }

    fn loaded(&self) -> impl Iterator<Item = (usize, &Section)> {
        self.object.sections.iter().enumerate().filter(|it| is_loaded(it.1) && it.1.size > 0)
    }

    /// The sections that keep their shape in memory.
    fn placed(&self) -> impl Iterator<Item = (usize, &Section)> {
        self.loaded().filter(|it| it.1.name != b".eh_frame")
    }

    /// The object for the linker, and a symbol at the start of each of its sections.
    pub fn to_linkable(&mut self) -> Result<(Vec<u8>, Vec<String>), String> {
        let sections = Vec::from_iter(self.placed().map(|it| it.0));
        let marks = Vec::from_iter(sections.iter().map(|index| format!("gc.section.{index}")));
        for (&index, mark) in sections.iter().zip(&marks) {
            let symbol = self.object.add_symbol(mark.clone(), elf::STB_WEAK);
            self.define(symbol, (index, 0));
        }
        // The linker would look for these, and does not know all relocations of debug information.
        let (used, symbols) = (self.used_symbols(), self.object.symbols.iter_mut().enumerate());
        for (_, unused) in symbols.filter(|it| !it.1.is_defined() && !used.contains(&it.0)) {
            unused.entry.st_info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_NOTYPE);
        }
        let were_removed = Vec::from_iter(self.object.sections.iter().map(|it| it.is_removed));
        self.object
            .sections
            .iter_mut()
            .for_each(|section| section.is_removed = !is_loaded(section));
        let bytes = self.object.to_bytes().map_err(|reason| reason.to_string());
        self.object.sections.iter_mut().zip(were_removed).for_each(|(it, was)| it.is_removed = was);
        Ok((bytes?, marks))
    }

    /// What is where, given the address of each of those symbols.
    pub fn into_placed(mut self, addresses: &[usize]) -> Result<Placed, String> {
        for (index, &address) in
            Vec::from_iter(self.placed().map(|it| it.0)).into_iter().zip(addresses)
        {
            self.object.sections[index].address = address as u64;
        }
        let [constructors, destructors] = [elf::SHT_INIT_ARRAY, elf::SHT_FINI_ARRAY].map(|ty| {
            let mut tables = Vec::from_iter(self.placed().map(|it| it.1).filter(|it| it.ty == ty));
            tables.sort_by_key(|table| priority(&table.name));
            tables.iter().map(|it| it.address as usize..(it.address + it.size) as usize).collect()
        });
        let size = self.loaded().map(|it| it.1.size as usize).sum();
        for section in self.object.sections.iter_mut().filter(|it| is_loaded(it)) {
            (section.ty, section.data, section.relocations) =
                (elf::SHT_NOBITS, Vec::new(), Vec::new());
        }
        let description = self.object.to_bytes().map_err(|reason| reason.to_string())?;
        Ok(Placed { description, size, constructors, destructors })
    }
}

/// Where a table of constructors or destructors stands among the others, as its name says.
fn priority(name: &[u8]) -> u32 {
    let number = str::from_utf8(name).ok().and_then(|name| name.rsplit('.').next()?.parse().ok());
    number.unwrap_or(u32::MAX)
}

/// An object that has been linked.
pub struct Placed {
    /// An object file with the addresses of its sections, its symbols and its debug information.
    pub description: Vec<u8>,
    /// The bytes of its code and data.
    pub size: usize,
    /// The addresses of its tables of constructors, in the order in which they run.
    pub constructors: Vec<std::ops::Range<usize>>,
    /// Those of its destructors, which run from the last to the first.
    pub destructors: Vec<std::ops::Range<usize>>,
}
