//! Reads `.llvm_stackmaps`, version 3, and regroups its functions.

use std::{mem, ops::Range};

use hashbrown::HashMap;

use crate::{Error, Location, Pair, Record, Register, Result, Slot, WORD, regions};

const VERSION: u8 = 3;
/// A table's address and size are multiples of this.
pub const ALIGNMENT: usize = 8;

/// The statepoints of one function.
#[derive(Debug, PartialEq, Eq)]
pub struct Function {
    /// Its address. In an object file a relocation has yet to fill that in.
    pub address: usize,
    /// Where in the section its address is.
    pub address_field: usize,
    /// Each statepoint, with its return address as an offset into the function.
    pub statepoints: Vec<(u32, Record)>,
    /// Whether it also has records of patchpoints or of plain stack maps, which are left out.
    pub has_other_records: bool,
    record_count: u64,
    /// Where in the section its records are.
    records: Range<usize>,
    /// Each field of those that holds the index of a constant, and that constant.
    constants: Vec<(usize, u64)>,
}

/// Reads a section, which the linker has made of one table from each object.
pub fn read(section: &[u8]) -> Result<Vec<Function>> {
    let (mut reader, mut functions) = (Reader::new(section), Vec::new());
    while reader.position < section.len() {
        reader.table(&mut functions)?;
    }
    Ok(functions)
}

/// The size of the table that `bytes` start with, if they do and it has a statepoint.
pub(crate) fn recognise(bytes: &[u8]) -> Option<usize> {
    bytes.starts_with(&[VERSION, 0, 0, 0]).then_some(())?;
    let (mut reader, mut functions) = (Reader::new(bytes), Vec::new());
    match reader.table(&mut functions) {
        Ok(()) => functions.iter().any(|it| !it.statepoints.is_empty()).then_some(reader.position),
        // It is a table, and whoever reads it is to refuse it.
        Err(Error::UnsupportedRoot(_)) => Some(reader.position),
        Err(_) => None,
    }
}

/// One table for some of the functions that were read from `section`, and where it has the address
/// of each. Those are left zero.
pub fn extract<'a>(
    section: &[u8],
    functions: impl IntoIterator<Item = &'a Function>,
) -> (Vec<u8>, Vec<usize>) {
    const HEADER: usize = 16;
    let (mut heads, mut constants, mut records) = (Vec::<u8>::new(), Vec::new(), Vec::new());
    let (mut address_fields, mut indices, mut record_count) = (Vec::new(), HashMap::new(), 0);
    for function in functions {
        address_fields.push(HEADER + heads.len());
        heads.extend([0; WORD]);
        // Its frame size and its number of records.
        heads.extend(&section[function.address_field + WORD..][..2 * WORD]);
        record_count += function.record_count as usize;
        let start = records.len();
        records.extend(&section[function.records.clone()]);
        for &(field, constant) in &function.constants {
            let index = *indices.entry(constant).or_insert_with(|| {
                constants.extend(constant.to_le_bytes());
                (constants.len() / WORD - 1) as u32
            });
            let field = start + field - function.records.start;
            records[field..][..4].copy_from_slice(&index.to_le_bytes());
        }
    }
    let header = [VERSION.into(), address_fields.len(), indices.len(), record_count];
    let header = header.map(|number| (number as u32).to_le_bytes()).concat();
    ([header, heads, constants, records].concat(), address_fields)
}

/// The record for the statepoint at `address`, unless the locations are a patchpoint's.
fn interpret(id: u64, address: usize, locations: &[Location]) -> Result<Option<Record>> {
    use Location::{Address, Constant, Spilled};
    // A statepoint starts with its calling convention, its flags and its number of deopt values.
    let [Constant(_), Constant(_), Constant(deopt), rest @ ..] = locations else {
        return Ok(None);
    };
    let (deopt, roots) = rest.split_at_checked(*deopt as usize).ok_or(Error::Corrupt)?;
    let (deopt, regions) = regions::split_off(deopt, Location::number)?;
    let mut record = Record { id, deopt: deopt.to_vec(), ..Record::default() };
    for region in regions {
        let is_readable = |at| matches!(at, Constant(_) | Address(_) | Spilled(_, WORD));
        if !(is_readable(region.start) && is_readable(region.count)) {
            return Err(Error::UnsupportedRoot(address));
        }
        record.add_region(region);
    }

    // Behind the pairs comes each alloca of the live list. One that is in a pair as well is an
    // object on the stack, and any other is a slot that holds a reference.
    let allocas = roots.iter().rev().take_while(|root| matches!(root, Address(_))).count();
    let paired = (roots.len() - allocas).next_multiple_of(2);
    let (pairs, allocas) = roots.split_at_checked(paired).ok_or(Error::Corrupt)?;
    let mut mentioned: Vec<Slot> = roots.iter().filter_map(address_of).collect();
    mentioned.sort_unstable();
    let is_alone = |slot: &Slot| {
        mentioned.get(mentioned.partition_point(|other| other < slot) + 1) != Some(slot)
    };
    record.bases.extend(allocas.iter().filter_map(address_of).filter(is_alone));

    for pair in pairs.chunks(2) {
        let (base, derived, size) = match *pair {
            [Constant(_) | Address(_), _] => continue,
            [Spilled(base, size), Constant(_) | Address(_)] if size % WORD == 0 => {
                (base, base, size)
            }
            [Spilled(base, size), Spilled(derived, same)] if size == same && size % WORD == 0 => {
                (base, derived, size)
            }
            _ => return Err(Error::UnsupportedRoot(address)),
        };
        for lane in 0..size / WORD {
            let (base, derived) = (base.plus_words(lane), derived.plus_words(lane));
            record.bases.push(base);
            record.derived.push(Pair { base, derived });
        }
    }
    record.normalise();
    Ok(Some(record))
}

fn address_of(location: &Location) -> Option<Slot> {
    if let Location::Address(slot) = *location { Some(slot) } else { None }
}

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    /// Those of [`Function`], for the one that is being read.
    constants: Vec<(usize, u64)>,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, constants: Vec::new() }
    }

    fn table(&mut self, functions: &mut Vec<Function>) -> Result<()> {
        let [version, _, _, _] = self.take()?;
        if version != VERSION {
            return Err(Error::Version { found: version, known: VERSION });
        }
        let (function_count, constant_count, record_count) =
            (self.u32()?, self.u32()?, self.u32()?);
        let (mut heads, mut left) = (Vec::new(), u64::from(record_count));
        for _ in 0..function_count {
            let field = self.position;
            let (address, _frame_size, records) = (self.u64()?, self.u64()?, self.u64()?);
            left = left.checked_sub(records).filter(|_| records > 0).ok_or(Error::Corrupt)?;
            heads.push((address as usize, field, records));
        }
        let constants = (0..constant_count).map(|_| self.u64()).collect::<Result<Vec<_>>>()?;

        let mut locations = Vec::new();
        for (address, address_field, records) in heads {
            let (start, mut statepoints) = (self.position, Vec::new());
            for _ in 0..records {
                let (id, offset) = self.record(&constants, &mut locations)?;
                let record = interpret(id, address.wrapping_add(offset as usize), &locations)?;
                statepoints.extend(record.map(|record| (offset, record)));
            }
            let has_other_records = statepoints.len() as u64 != records;
            functions.push(Function {
                address,
                address_field,
                statepoints,
                has_other_records,
                record_count: records,
                records: start..self.position,
                constants: mem::take(&mut self.constants),
            });
        }
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result<&[u8]> {
        let start = self.position;
        self.position += count;
        (self.bytes.get(start..self.position)).ok_or(Error::Corrupt)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        (self.skip(N)?.try_into()).map_err(|_| Error::Corrupt)
    }

    fn u16(&mut self) -> Result<u16> {
        self.take().map(u16::from_le_bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64> {
        self.take().map(u64::from_le_bytes)
    }

    fn align(&mut self) -> Result<()> {
        (self.skip(self.position.next_multiple_of(ALIGNMENT) - self.position)).map(drop)
    }

    /// Reads a record's locations, and returns its id and its offset in its function.
    fn record(&mut self, constants: &[u64], locations: &mut Vec<Location>) -> Result<(u64, u32)> {
        let (id, offset, _reserved) = (self.u64()?, self.u32()?, self.u16()?);
        locations.clear();
        for _ in 0..self.u16()? {
            locations.push(self.location(constants)?);
        }
        self.align()?;
        let (_padding, live_outs) = (self.u16()?, self.u16()?);
        self.skip(usize::from(live_outs) * 4)?;
        self.align()?;
        Ok((id, offset))
    }

    fn location(&mut self, constants: &[u64]) -> Result<Location> {
        let ([kind, _], size, register) = (self.take()?, usize::from(self.u16()?), self.u16()?);
        let (_reserved, offset) = (self.u16()?, self.u32()? as i32);
        let anchor = Register::ALL.into_iter().find(|&known| known as u16 == register);
        Ok(match (kind, anchor.map(|register| Slot { register, offset })) {
            (1, _) => Location::InRegister(register, size),
            (2, Some(slot)) => Location::Address(slot),
            (3, Some(slot)) => Location::Spilled(slot, size),
            (2 | 3, None) => Location::Elsewhere,
            (4, _) => Location::Constant(offset.into()),
            (5, _) if (offset as usize) < constants.len() => {
                self.constants.push((self.position - 4, constants[offset as usize]));
                Location::Constant(constants[offset as usize].cast_signed())
            }
            _ => return Err(Error::Corrupt),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Kind, size, register and offset.
    type Raw = (u8, u16, u16, i32);

    const fn constant(value: i32) -> Raw {
        (4, 8, 0, value)
    }

    const fn spill(offset: i32) -> Raw {
        (3, 8, 7, offset)
    }

    /// A table with one function at `function`, which has one statepoint at offset 5.
    fn table(function: u64, deopt: &[Raw], roots: &[Raw]) -> Vec<u8> {
        let head = [constant(0), constant(0), constant(deopt.len() as i32)];
        let locations = [&head, deopt, roots].concat();
        let mut bytes = vec![3, 0, 0, 0];
        bytes.extend([1u32, 1, 1].iter().flat_map(|n| n.to_le_bytes()));
        bytes.extend([function, 24, 1, 99, 0].iter().flat_map(|n| n.to_le_bytes()));
        bytes.extend([5, 0, 0, 0, 0, 0, locations.len() as u8, 0]);
        for (kind, size, register, offset) in locations {
            let halves = [kind.into(), size, register, 0];
            bytes.extend(halves.iter().flat_map(|n| n.to_le_bytes()));
            bytes.extend(offset.to_le_bytes());
        }
        bytes.resize(bytes.len().next_multiple_of(8) + 8, 0);
        bytes
    }

    fn record(deopt: &[Raw], roots: &[Raw]) -> Result<Record> {
        Ok(read(&table(0, deopt, roots))?.remove(0).statepoints.remove(0).1)
    }

    /// The offsets of the bases, and those of each pair.
    fn offsets(deopt: &[Raw], roots: &[Raw]) -> (Vec<i32>, Vec<(i32, i32)>) {
        let Record { bases, derived, .. } = record(deopt, roots).unwrap();
        let pairs = derived.iter().map(|pair| (pair.base.offset, pair.derived.offset));
        (bases.iter().map(|slot| slot.offset).collect(), pairs.collect())
    }

    const fn alloca(offset: i32) -> Raw {
        (2, 8, 7, offset)
    }

    #[test]
    fn pairs_follow_the_deopt_values() {
        assert_eq!(offsets(&[spill(40)], &[spill(0), spill(8)]), (vec![0], vec![(0, 8)]));
    }

    #[test]
    fn deopt_values_keep_their_locations() {
        let found = record(&[constant(-1), (5, 8, 0, 0), (3, 4, 7, 12)], &[]).unwrap().deopt;
        let spilled = Location::Spilled(Slot { register: Register::Rsp, offset: 12 }, 4);
        assert_eq!(found, [Location::Constant(-1), Location::Constant(99), spilled]);
    }

    #[test]
    fn tables_of_several_objects_are_all_read() {
        let bytes = [table(0x100, &[], &[]), table(0x200, &[], &[spill(8); 2])].concat();
        let summary =
            |f: &Function| (f.address, f.statepoints[0].0, f.statepoints[0].1.bases.len());
        let found = Vec::from_iter(read(&bytes).unwrap().iter().map(summary));
        assert_eq!(found, [(0x100, 5, 0), (0x200, 5, 1)]);
    }

    #[test]
    fn extracted_functions_keep_their_records_and_constants() {
        let with_constant = |constant: u64, root| {
            let mut bytes = table(0, &[(5, 8, 0, 0)], &[spill(root); 2]);
            bytes[40..48].copy_from_slice(&constant.to_le_bytes());
            bytes
        };
        let section = [with_constant(70, 0), with_constant(80, 8), with_constant(90, 16)].concat();
        let all = read(&section).unwrap();
        let (bytes, address_fields) = extract(&section, [&all[2], &all[1]]);
        let extracted = read(&bytes).unwrap();
        assert_eq!(Vec::from_iter(extracted.iter().map(|it| it.address_field)), address_fields);
        assert_eq!(extracted[0].statepoints, all[2].statepoints);
        assert_eq!(extracted[1].statepoints, all[1].statepoints);
        assert_eq!(extracted[1].statepoints[0].1.deopt, [Location::Constant(80)]);
    }

    #[test]
    fn tables_are_found_among_other_data() {
        let numbers =
            [3u32, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes).concat();
        let table = table(0x100, &[], &[spill(8); 2]);
        let bytes = [&numbers[..], &table, &table, &numbers].concat();
        let [first, second, end] = [0, 1, 2].map(|count| numbers.len() + count * table.len());
        let found = crate::Format::Llvm.search(&bytes);
        assert_eq!(found, [&bytes[first..second], &bytes[second..end]]);
    }

    #[test]
    fn a_constant_base_does_not_move() {
        assert_eq!(offsets(&[], &[constant(0), spill(8)]), (vec![], vec![]));
    }

    #[test]
    fn a_vector_is_a_pair_for_each_lane() {
        let lanes = (vec![0, 8], vec![(0, 32), (8, 40)]);
        assert_eq!(offsets(&[], &[(3, 16, 7, 0), (3, 16, 7, 32)]), lanes);
    }

    #[test]
    fn an_alloca_is_a_slot_unless_it_is_an_object() {
        let roots = [spill(0), spill(0), alloca(8), alloca(8), alloca(16), alloca(8), alloca(24)];
        assert_eq!(offsets(&[], &roots), (vec![0, 16, 24], vec![]));
    }

    #[test]
    fn a_root_in_a_register_is_refused() {
        assert_eq!(record(&[], &[(1, 8, 3, 0); 2]), Err(Error::UnsupportedRoot(5)));
    }

    #[test]
    fn another_version_is_refused() {
        let mut bytes = table(0, &[], &[]);
        bytes[0] = 4;
        assert_eq!(read(&bytes), Err(Error::Version { found: 4, known: 3 }));
    }

    #[test]
    fn every_truncation_is_refused() {
        let bytes = table(0, &[spill(16)], &[spill(0), spill(8)]);
        for length in 1..bytes.len() {
            assert_eq!(read(&bytes[..length]), Err(Error::Corrupt));
        }
    }
}
