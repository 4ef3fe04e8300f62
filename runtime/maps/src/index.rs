//! Finds the record for a return address, among all the tables of a program.

use std::ops::RangeInclusive;

use crate::{Entry, Error, Result, Table, llvm};

/// The two kinds of section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// What LLVM's back end writes.
    Llvm,
    /// A run of [`Table`]s.
    Compact,
}

impl Format {
    /// Both of them.
    pub const ALL: [Self; 2] = [Self::Llvm, Self::Compact];

    /// The name of its section.
    pub const fn section(self) -> &'static str {
        match self {
            Self::Llvm => ".llvm_stackmaps",
            Self::Compact => "gc_mlir_maps",
        }
    }

    /// The format of the section with this name.
    pub fn of_section(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.section().as_bytes() == name)
    }

    /// Each whole table of this format in loaded memory, for when nothing says where its section is.
    pub fn search(self, memory: &[u8]) -> Vec<&[u8]> {
        let (alignment, recognise): (_, fn(&[u8]) -> _) = match self {
            Self::Llvm => (llvm::ALIGNMENT, llvm::recognise),
            Self::Compact => (Table::ALIGNMENT, Table::recognise),
        };
        let (mut position, mut tables) = (memory.as_ptr().align_offset(alignment), Vec::new());
        while let Some(rest) = memory.get(position..) {
            let size = recognise(rest);
            tables.extend(size.map(|size| &rest[..size]));
            position += size.unwrap_or(1).next_multiple_of(alignment);
        }
        tables
    }
}

enum Stored<'a> {
    InPlace(Table<'a>),
    /// The table for one function of LLVM's format.
    Converted(Vec<u8>),
}

struct Placed<'a> {
    code: usize,
    /// From its first return address to its last.
    span: RangeInclusive<usize>,
    /// The last return address of this table and of all ahead of it.
    reach: usize,
    stored: Stored<'a>,
}

/// The statepoints of any number of sections.
#[derive(Default)]
pub struct StackMaps<'a>(Vec<Placed<'a>>);

impl<'a> StackMaps<'a> {
    /// Adds a section that lies where it was loaded, with its relocations applied. A compact one is
    /// only checked and borrowed.
    pub fn add_section(&mut self, format: Format, section: &'a [u8]) -> Result<()> {
        let mut added = Vec::new();
        match format {
            Format::Compact => {
                for (position, table) in Table::all_in(section)? {
                    let code = table.code_start(section.as_ptr().addr() + position);
                    added.push((code, Stored::InPlace(table)));
                }
            }
            Format::Llvm => {
                for function in llvm::read(section)? {
                    let statepoints = function.statepoints.iter().map(|(at, record)| (*at, record));
                    added.push((function.address, Stored::Converted(Table::write(statepoints))));
                }
            }
        }
        for (code, stored) in added {
            let address = |(offset, _): (u32, _)| code.checked_add(offset as usize);
            let entries = || stored.table().entries().map(address);
            let Some((first, last)) = entries().next().zip(entries().next_back()) else {
                continue;
            };
            let span = first.ok_or(Error::Corrupt)?..=last.ok_or(Error::Corrupt)?;
            self.0.push(Placed { code, span, reach: 0, stored });
        }
        self.0.sort_by_key(|placed| *placed.span.start());
        let mut reach = 0;
        for placed in &mut self.0 {
            reach = reach.max(*placed.span.end());
            placed.reach = reach;
        }
        Ok(())
    }

    /// The record of the frame that `return_address` returns into, if that is managed.
    ///
    /// Tables overlap where `llc` has compiled several copies of a function: the maps of those that
    /// the linker has dropped then name the one that it has kept.
    pub fn find(&self, return_address: usize) -> Result<Option<Entry<'_>>> {
        let ahead = self.0.partition_point(|placed| *placed.span.start() <= return_address);
        let mut entries = (self.0[..ahead].iter().rev())
            .take_while(|placed| placed.reach >= return_address)
            .filter(|placed| placed.span.contains(&return_address))
            .filter_map(|it| it.stored.table().find(return_address.wrapping_sub(it.code) as u32));
        let Some(entry) = entries.next() else { return Ok(None) };
        match entries.all(|other| other.decode() == entry.decode()) {
            true => Ok(Some(entry)),
            false => Err(Error::Conflict(return_address)),
        }
    }
}

impl Stored<'_> {
    #[inline]
    fn table(&self) -> Table<'_> {
        match self {
            Self::InPlace(table) => *table,
            Self::Converted(bytes) => Table::open(bytes).expect("`Table::write` made it").0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Record;

    #[test]
    fn each_table_finds_its_code_from_its_own_address() {
        let table = |id, distance: i32| {
            let mut bytes = Table::write([(5, &Record { id, ..Record::default() })]);
            bytes[Table::CODE_FIELD..][..4].copy_from_slice(&distance.to_le_bytes());
            bytes
        };
        let (first, second) = (table(1, 4000), table(2, -4000));
        let section = [&first[..], &second].concat();
        let mut maps = StackMaps::default();
        maps.add_section(Format::Compact, &section).unwrap();

        let field = section.as_ptr().addr() + Table::CODE_FIELD;
        let id_at = |address| maps.find(address).unwrap().map(|entry| entry.decode().unwrap().id);
        assert_eq!(id_at(field + 4005), Some(1));
        assert_eq!(id_at(field + first.len() - 3995), Some(2));
        assert_eq!(id_at(field + 4004), None);
    }

    #[test]
    fn overlapping_tables_hide_nothing_and_must_agree() {
        let mut section = Vec::new();
        for statepoints in [&[(5, 1), (20, 2), (30, 3), (90, 4)][..], &[(10, 5), (20, 2), (30, 6)]]
        {
            let records =
                statepoints.iter().map(|&(at, id)| (at, Record { id, ..Record::default() }));
            let records = Vec::from_iter(records);
            let mut bytes = Table::write(records.iter().map(|(at, record)| (*at, record)));
            let distance = -((section.len() + Table::CODE_FIELD) as i32);
            bytes[Table::CODE_FIELD..][..4].copy_from_slice(&distance.to_le_bytes());
            section.extend(bytes);
        }
        let (mut maps, code) = (StackMaps::default(), section.as_ptr().addr());
        maps.add_section(Format::Compact, &section).unwrap();
        let id_at = |offset| maps.find(code + offset).map(|it| it.unwrap().decode().unwrap().id);
        assert_eq!([5, 10, 20, 90].map(id_at), [Ok(1), Ok(5), Ok(2), Ok(4)]);
        assert_eq!(id_at(30), Err(Error::Conflict(code + 30)));
    }
}
