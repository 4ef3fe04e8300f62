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
}

enum Stored<'a> {
    InPlace(Table<'a>),
    /// The table for one function of LLVM's format.
    Converted(Vec<u8>),
}

struct Placed<'a> {
    code: usize,
    /// From its first return address to its last. No two tables interleave.
    span: RangeInclusive<usize>,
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
            self.0.push(Placed { code, span, stored });
        }
        self.0.sort_by_key(|placed| *placed.span.start());
        Ok(())
    }

    /// The record of the frame that `return_address` returns into, if that is managed.
    #[inline]
    pub fn find(&self, return_address: usize) -> Option<Entry<'_>> {
        let ahead = self.0.partition_point(|placed| *placed.span.start() <= return_address);
        let placed =
            self.0[..ahead].last().filter(|placed| placed.span.contains(&return_address))?;
        placed.stored.table().find(return_address.wrapping_sub(placed.code) as u32)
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
        let id_at = |address| maps.find(address).map(|entry| entry.decode().unwrap().id);
        assert_eq!(id_at(field + 4005), Some(1));
        assert_eq!(id_at(field + first.len() - 3995), Some(2));
        assert_eq!(id_at(field + 4004), None);
    }
}
