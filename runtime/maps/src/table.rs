//! The compact map of one stretch of code, which is searched where it lies.

use hashbrown::HashMap;

use crate::{Entry, Error, Record, Result, encoding::encode};

const MAGIC: [u8; 3] = *b"GCM";
const VERSION: u8 = 1;
/// The checksum covers all from here on. The relocated field is ahead of it.
const CHECKED: usize = 16;
const HEADER: usize = 24;

/// The statepoints of one stretch of code.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    /// Where the code starts, relative to the field that says so.
    code: i32,
    offsets: &'a [[u8; 4]],
    /// For each offset, where its record starts, in `width` bytes.
    positions: &'a [u8],
    width: usize,
    records: &'a [u8],
}

impl<'a> Table<'a> {
    /// Where a table says, as a 32-bit distance from this field, where its code starts.
    pub const CODE_FIELD: usize = 8;
    /// A table's address and size are multiples of this.
    pub const ALIGNMENT: usize = 4;

    /// The bytes of a table for statepoints whose return addresses have these offsets in the code.
    pub fn write<'r>(statepoints: impl IntoIterator<Item = (u32, &'r Record)>) -> Vec<u8> {
        let mut statepoints = Vec::from_iter(statepoints);
        statepoints.sort_by_key(|statepoint| statepoint.0);
        let (mut records, mut known) = (Vec::<u8>::new(), HashMap::new());
        let mut position_of = |record| {
            *known.entry(encode(record)).or_insert_with_key(|bytes| {
                records.extend(bytes);
                (records.len() - bytes.len()) as u32
            })
        };
        let positions = Vec::from_iter(statepoints.iter().map(|entry| position_of(entry.1)));
        let width = if records.len() <= 1 << 16 { 2 } else { 4 };

        let mut checked = [statepoints.len() as u32, width as u32].map(u32::to_le_bytes).concat();
        checked.extend(statepoints.iter().flat_map(|statepoint| statepoint.0.to_le_bytes()));
        checked.extend(positions.iter().flat_map(|at| at.to_le_bytes().into_iter().take(width)));
        checked.extend(records);
        checked.resize(checked.len().next_multiple_of(Self::ALIGNMENT), 0);
        let fields = [(CHECKED + checked.len()) as u32, 0, adler2::adler32_slice(&checked)];
        [&MAGIC[..], &[VERSION], &fields.map(u32::to_le_bytes).concat(), &checked].concat()
    }

    /// Checks each table of a section, and returns it with its position there.
    pub fn all_in(section: &'a [u8]) -> Result<Vec<(usize, Self)>> {
        let (mut tables, mut position) = (Vec::new(), 0);
        while position < section.len() {
            let (table, bytes) = Self::open(&section[position..])?;
            let checksum = adler2::adler32_slice(&bytes[CHECKED..]).to_le_bytes();
            if bytes[CHECKED - 4..CHECKED] != checksum {
                return Err(Error::Corrupt);
            }
            tables.push((position, table));
            position += bytes.len();
        }
        Ok(tables)
    }

    /// The size of the table that `bytes` start with, if they do.
    pub(crate) fn recognise(bytes: &[u8]) -> Option<usize> {
        bytes.starts_with(&MAGIC).then_some(())?;
        let (_, own) = Table::open(bytes).ok()?;
        Table::all_in(own).is_ok().then_some(own.len())
    }

    /// The table at the start of `bytes`, and its own bytes. Only its header is checked.
    pub fn open(bytes: &'a [u8]) -> Result<(Self, &'a [u8])> {
        let [mark, fields @ ..] = *bytes.as_chunks().0.first_chunk::<6>().ok_or(Error::Corrupt)?;
        let [size, code, _checksum, count, width] = fields.map(|f| u32::from_le_bytes(f) as usize);
        let [magic @ .., version] = mark;
        if magic == MAGIC && version != VERSION {
            return Err(Error::Version { found: version, known: VERSION });
        }
        let parts = || {
            let body =
                bytes.get(HEADER..size).filter(|_| magic == MAGIC && matches!(width, 2 | 4))?;
            let (offsets, rest) = body.split_at_checked(4 * count)?;
            Some((offsets.as_chunks().0, rest.split_at_checked(width * count)?))
        };
        let (offsets, (positions, records)) = parts().ok_or(Error::Corrupt)?;
        Ok((Self { code: code as i32, offsets, positions, width, records }, &bytes[..size]))
    }

    /// Where the code starts, if the table is at `address`.
    pub fn code_start(&self, address: usize) -> usize {
        address.wrapping_add(Self::CODE_FIELD).wrapping_add_signed(self.code as isize)
    }

    /// Each statepoint, in order, with its return address as an offset into the code.
    pub fn entries(self) -> impl DoubleEndedIterator<Item = (u32, Entry<'a>)> {
        let offsets = self.offsets.iter().enumerate();
        offsets.map(move |(index, &offset)| (u32::from_le_bytes(offset), self.entry(index)))
    }

    #[inline]
    pub(crate) fn find(&self, offset: u32) -> Option<Entry<'a>> {
        let index = self.offsets.binary_search_by_key(&offset, |&own| u32::from_le_bytes(own));
        Some(self.entry(index.ok()?))
    }

    #[inline]
    fn entry(&self, index: usize) -> Entry<'a> {
        let bytes = self.positions[index * self.width..][..self.width].iter().rev();
        let position = bytes.fold(0, |high, &byte| high << 8 | usize::from(byte));
        // An entry without bytes is found to be corrupt when it is read.
        Entry(self.records.get(position..).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_id(id: u64) -> Record {
        Record { id, ..Record::default() }
    }

    #[test]
    fn a_record_is_found_at_its_own_offset_alone() {
        for count in [3, 30_000] {
            let records = Vec::from_iter((0..count).map(with_id));
            let bytes = Table::write(records.iter().rev().map(|r| (5 * r.id as u32, r)));
            let table = Table::all_in(&bytes).unwrap()[0].1;
            for record in &records {
                assert_eq!(&table.find(5 * record.id as u32).unwrap().decode().unwrap(), record);
                assert!(table.find(5 * record.id as u32 + 1).is_none());
            }
        }
    }

    #[test]
    fn a_repeated_record_costs_six_bytes() {
        let record = with_id(7);
        let size = |count| Table::write((0..count).map(|offset| (offset, &record))).len();
        assert_eq!(size(102) - size(2), 600);
    }

    #[test]
    fn every_changed_byte_and_every_truncation_is_refused() {
        let bytes = Table::write([(4, &with_id(1)), (9, &with_id(2))]);
        let relocated = Table::CODE_FIELD..Table::CODE_FIELD + 4;
        for position in (0..bytes.len()).filter(|position| !relocated.contains(position)) {
            let mut changed = bytes.clone();
            changed[position] ^= 1;
            assert!(Table::all_in(&changed).is_err(), "{position}");
            assert!(position == 0 || Table::all_in(&bytes[..position]).is_err(), "{position}");
        }
    }

    #[test]
    fn a_newer_version_is_named() {
        let mut bytes = Table::write([]);
        bytes[3] = 2;
        assert_eq!(Table::all_in(&bytes).unwrap_err(), Error::Version { found: 2, known: 1 });
    }

    #[test]
    fn version_1_stays_readable() {
        use crate::{Location, Pair, Region, Register, Slot};
        let at = |offset| Slot { register: Register::Rsp, offset };
        let (start, count) = (Location::Address(at(0)), Location::Constant(9));
        let record = Record {
            id: crate::DEFAULT_ID + 1,
            bases: vec![at(8), at(24)],
            derived: vec![Pair { base: at(8), derived: at(4) }],
            regions: vec![Region { start, count, stride: 2, references: vec![1] }],
            deopt: vec![Location::Spilled(at(12), 4), Location::InRegister(3, 8)],
        };
        let checked: &[&[u8]] = &[
            &[1, 0, 0, 0, 2, 0, 0, 0, 5, 0, 0, 0, 0, 0],
            &[3, 1, 1, 34, 18, 1, 1, 2, 0, 9, 2, 1, 1, 2, 34, 50, 67, 3, 34, 5, 0, 0],
        ];
        let (checked, head) = (checked.concat(), b"GCM\x01\x34\0\0\0\0\0\0\0");
        let stored = [&head[..], &adler2::adler32_slice(&checked).to_le_bytes(), &checked].concat();
        assert_eq!(Table::all_in(&stored).unwrap()[0].1.find(5).unwrap().decode(), Ok(record));
    }
}
