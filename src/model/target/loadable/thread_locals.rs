//! The C library has no room for the thread-local variables of an object that it has not loaded. So those
//! become one template, which the runtime copies for each thread, and each variable's symbol stands for a
//! place in that.

use object::{elf, write::elf::Rel};

use super::{Loadable, is_loaded};
use crate::model::target::elf::{Object, Place, Section};

const MUTATOR: &[u8] = b"gc_mlir_mutator";
/// What the runtime has for that in place of a template.
const MUTATOR_TEMPLATE: &str = "gc_mlir_mutator_template";
/// The name by which an object asks for the distance of that from the thread pointer.
pub const MUTATOR_OFFSET: &str = "gc.mutator_offset";
/// The opcode of `mov`, which takes the place of `lea` where an address comes from a table.
const LOAD: u8 = 0x8b;

impl Loadable {
    /// Moves the thread-local sections into a template. Returns that, and the offset of each section.
    fn add_template(&mut self) -> (Place, Vec<Option<u64>>) {
        let flags = elf::SHF_ALLOC | elf::SHF_WRITE;
        let mut contents = Section::new(b"gc.template", elf::SHT_PROGBITS, flags);
        let offsets = Vec::from_iter(self.object.sections.iter_mut().map(|section| {
            (section.flags.0 & elf::SHF_TLS.0 != 0).then(|| {
                let start = contents.append(&section.data, section.size, section.alignment);
                let moved = |old: Rel| Rel { r_offset: start + old.r_offset, ..old };
                contents.relocations.extend(section.relocations.drain(..).map(moved));
                section.is_removed = true;
                start
            })
        }));
        contents.data.resize(contents.size as usize, 0);
        let template = self.add_words(&[contents.size, contents.alignment, 0, 0]);
        if contents.size > 0 {
            let contents = self.object.add_section(contents);
            self.object.refer((template.0, template.1 + 24), elf::R_X86_64_64, (contents, 0));
        }
        (template, offsets)
    }

    /// Gives each access through `__tls_get_addr` the template and the offset that it means.
    pub(super) fn replace_thread_locals(&mut self) -> Result<(), String> {
        let (template, starts) = self.add_template();
        let offsets = Vec::from_iter(self.object.symbols.iter().map(|symbol| {
            Some((*starts.get(symbol.entry.section? as usize)?)? + symbol.entry.st_value)
        }));
        let mutator =
            self.object.symbols.iter().position(|it| it.name == MUTATOR && !it.is_defined());
        for (index, offset) in offsets.iter().enumerate() {
            let place = match *offset {
                Some(offset) => self.add_variable(template, offset),
                None if Some(index) == mutator => self.add_mutator(index),
                None => continue,
            };
            let symbol = &mut self.object.symbols[index];
            symbol.move_to(place);
            symbol.entry.st_info =
                elf::SymbolInfo::new(symbol.entry.st_info.st_bind(), elf::STT_OBJECT);
            self.thread_locals.insert(index);
        }
        let whole = self.add_variable(template, 0);
        let added = self.object.section_symbol(whole.0) as u32;
        let distance = self.object.add_undefined(MUTATOR_OFFSET.to_owned(), elf::STB_GLOBAL) as u32;
        let Object { sections, symbols } = &mut self.object;
        for Section { data, relocations, .. } in sections.iter_mut().filter(|it| is_loaded(it)) {
            for old in std::mem::take(relocations) {
                let (at, symbol) = (old.r_offset as usize, old.r_sym as usize);
                let offset = offsets.get(symbol).copied().flatten();
                let offset = offset.map(|it| it.wrapping_add_signed(old.r_addend).to_le_bytes());
                let mut patch = |at: usize, bytes: &[u8]| {
                    let field = data.get_mut(at..).and_then(|rest| rest.get_mut(..bytes.len()));
                    field
                        .map(|it| it.copy_from_slice(bytes))
                        .ok_or("a relocation lies outside its section")
                };
                relocations.extend(match (old.r_type, offset) {
                    (elf::R_X86_64_TLSGD, _) => {
                        patch(at.wrapping_sub(2), &[LOAD])?;
                        self.thread_locals.insert(symbol);
                        Some(Rel { r_type: elf::R_X86_64_GOTPCREL, ..old })
                    }
                    (elf::R_X86_64_TLSLD, _) => {
                        let r_addend = old.r_addend + whole.1 as i64;
                        Some(Rel { r_type: elf::R_X86_64_PC32, r_sym: added, r_addend, ..old })
                    }
                    (elf::R_X86_64_DTPOFF32, Some(offset)) => patch(at, &offset[..4]).map(|()| None)?,
                    (elf::R_X86_64_GOTTPOFF, _) if Some(symbol) == mutator => {
                        Some(Rel { r_type: elf::R_X86_64_GOTPCREL, r_sym: distance, ..old })
                    }
                    (elf::R_X86_64_GOTTPOFF | elf::R_X86_64_TPOFF32, _) => {
                        let name = String::from_utf8_lossy(&symbols[symbol].name);
                        return Err(format!("{name:?} is thread-local in code for an executable: compile that with -fPIC"));
                    }
                    _ => Some(old),
                });
            }
        }
        Ok(())
    }

    fn add_variable(&mut self, template: Place, offset: u64) -> Place {
        let place = self.add_words(&[0, offset]);
        self.object.refer(place, elf::R_X86_64_64, template);
        place
    }

    fn add_mutator(&mut self, symbol: usize) -> Place {
        let entry = &mut self.object.symbols[symbol].entry;
        entry.st_info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_OBJECT);
        let place = self.add_words(&[0, 0]);
        let r_sym = self.object.add_undefined(MUTATOR_TEMPLATE.to_owned(), elf::STB_GLOBAL) as u32;
        let relocation = Rel { r_offset: place.1, r_sym, r_type: elf::R_X86_64_64, r_addend: 0 };
        self.object.sections[place.0].relocations.push(relocation);
        place
    }
}
