//! Reads LLVM's stack maps, version 3.

use std::ops::Range;

use hashbrown::HashMap;

const VERSION: u8 = 3;
const WORD: usize = size_of::<usize>();

/// Why a stack map section cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum StackMapError {
    #[error("they have version {0}, but this runtime reads version {VERSION}")]
    Version(u8),
    #[error("they are cut short or corrupt")]
    Corrupt,
    #[error("the statepoint at {0:#x} has a root that is not in a stack slot")]
    UnsupportedRoot(usize),
}

type Result<T> = std::result::Result<T, StackMapError>;

/// A register that slots are addressed from, by its DWARF number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    Rbx = 3,
    Rbp = 6,
    Rsp = 7,
}

/// A word of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub register: Register,
    pub offset: i32,
}

/// A derived pointer with its base. Both are the same slot for a plain reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    pub base: Slot,
    pub derived: Slot,
}

/// What is known about every statepoint, by return address.
#[derive(Default)]
pub struct StackMaps {
    statepoints: HashMap<usize, Record>,
    pairs: Vec<Pair>,
    deopt: Vec<Location>,
}

struct Record {
    id: u64,
    pairs: Range<usize>,
    deopt: Range<usize>,
}

/// Where a value is. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Constant(i64),
    /// The value is the address of a stack object, which does not move.
    Address(Slot),
    /// In the frame: one word for a reference, more for a vector of them.
    Spilled(Slot, usize),
    /// In the register with this DWARF number.
    InRegister(u16, usize),
    Elsewhere,
}

impl StackMaps {
    /// The roots of the frame that `return_address` returns into, if it is managed.
    pub fn roots_at(&self, return_address: usize) -> Option<&[Pair]> {
        Some(&self.pairs[self.statepoints.get(&return_address)?.pairs.clone()])
    }

    /// The id and the deopt values of the statepoint that returns to `return_address`.
    pub fn deopt_at(&self, return_address: usize) -> Option<(u64, &[Location])> {
        let record = self.statepoints.get(&return_address)?;
        Some((record.id, &self.deopt[record.deopt.clone()]))
    }

    /// Adds a section, which the linker has made of one table from each object.
    pub fn add_section(&mut self, bytes: &[u8]) -> Result<()> {
        let mut reader = Reader { bytes, position: 0 };
        while reader.position < bytes.len() {
            self.add_table(&mut reader)?;
        }
        Ok(())
    }

    fn add_table(&mut self, reader: &mut Reader) -> Result<()> {
        let [version, _, _, _] = reader.take()?;
        if version != VERSION {
            return Err(StackMapError::Version(version));
        }
        let (function_count, constant_count) = (reader.u32()?, reader.u32()?);
        let _record_count = reader.u32()?;

        let mut functions = Vec::new();
        for _ in 0..function_count {
            let (address, _frame_size, records) = (reader.u64()?, reader.u64()?, reader.u64()?);
            functions.push((address as usize, records));
        }
        let constants = (0..constant_count).map(|_| reader.u64()).collect::<Result<Vec<_>>>()?;

        let mut locations = Vec::new();
        for (function, records) in functions {
            for _ in 0..records {
                let (id, offset) = reader.record(&constants, &mut locations)?;
                self.add_statepoint(id, function.wrapping_add(offset), &locations)?;
            }
        }
        Ok(())
    }

    fn add_statepoint(&mut self, id: u64, address: usize, locations: &[Location]) -> Result<()> {
        use Location::{Address, Constant, Spilled};
        // A statepoint starts with its calling convention, its flags and its number of deopt
        // values. Any other record is a patchpoint's, which holds no roots.
        let [Constant(_), Constant(_), Constant(deopt), rest @ ..] = locations else {
            return Ok(());
        };
        let (deopt, roots) =
            rest.split_at_checked(*deopt as usize).ok_or(StackMapError::Corrupt)?;
        let start = self.pairs.len();
        for pair in roots.chunks(2) {
            let (base, derived, size) = match *pair {
                [Constant(_) | Address(_), _] => continue,
                [Spilled(base, size), Constant(_) | Address(_)] if size % WORD == 0 => {
                    (base, base, size)
                }
                [Spilled(base, size), Spilled(derived, same)]
                    if size == same && size % WORD == 0 =>
                {
                    (base, derived, size)
                }
                _ => return Err(StackMapError::UnsupportedRoot(address)),
            };
            let lane = |slot: Slot, lane: usize| Slot {
                offset: slot.offset.wrapping_add((lane * WORD) as i32),
                ..slot
            };
            self.pairs.extend(
                (0..size / WORD)
                    .map(|index| Pair { base: lane(base, index), derived: lane(derived, index) }),
            );
        }
        let first = self.deopt.len();
        self.deopt.extend(deopt);
        let record = Record { id, pairs: start..self.pairs.len(), deopt: first..self.deopt.len() };
        self.statepoints.insert(address, record);
        Ok(())
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Reader<'_> {
    fn skip(&mut self, count: usize) -> Result<&[u8]> {
        let start = self.position;
        self.position += count;
        (self.bytes.get(start..self.position)).ok_or(StackMapError::Corrupt)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        (self.skip(N)?.try_into()).map_err(|_| StackMapError::Corrupt)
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
        (self.skip(self.position.next_multiple_of(8) - self.position)).map(drop)
    }

    /// Reads a record's locations, and returns its id and its offset in its function.
    fn record(&mut self, constants: &[u64], locations: &mut Vec<Location>) -> Result<(u64, usize)> {
        let (id, offset, _reserved) = (self.u64()?, self.u32()?, self.u16()?);
        locations.clear();
        for _ in 0..self.u16()? {
            locations.push(self.location(constants)?);
        }
        self.align()?;
        let (_padding, live_outs) = (self.u16()?, self.u16()?);
        self.skip(usize::from(live_outs) * 4)?;
        self.align()?;
        Ok((id, offset as usize))
    }

    fn location(&mut self, constants: &[u64]) -> Result<Location> {
        let ([kind, _], size, register) = (self.take()?, usize::from(self.u16()?), self.u16()?);
        let (_reserved, offset) = (self.u16()?, self.u32()? as i32);
        let mut anchors = [Register::Rbx, Register::Rbp, Register::Rsp].into_iter();
        let anchor = anchors.find(|&known| known as u16 == register);
        Ok(match (kind, anchor.map(|register| Slot { register, offset })) {
            (1, _) => Location::InRegister(register, size),
            (2, Some(slot)) => Location::Address(slot),
            (3, Some(slot)) => Location::Spilled(slot, size),
            (2 | 3, None) => Location::Elsewhere,
            (4, _) => Location::Constant(offset.into()),
            (5, _) if (offset as usize) < constants.len() => {
                Location::Constant(constants[offset as usize].cast_signed())
            }
            _ => return Err(StackMapError::Corrupt),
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

    fn offsets(bytes: &[u8], address: usize) -> Result<Option<Vec<(i32, i32)>>> {
        let mut maps = StackMaps::default();
        maps.add_section(bytes)?;
        let offsets = |pair: &Pair| (pair.base.offset, pair.derived.offset);
        Ok((maps.roots_at(address)).map(|pairs| pairs.iter().map(offsets).collect()))
    }

    #[test]
    fn pairs_follow_the_deopt_values() {
        let bytes = table(0x100, &[spill(40)], &[spill(0), spill(8)]);
        assert_eq!(offsets(&bytes, 0x105), Ok(Some(vec![(0, 8)])));
        assert_eq!(offsets(&bytes, 0x100), Ok(None));
    }

    #[test]
    fn deopt_values_keep_their_locations() {
        let mut maps = StackMaps::default();
        maps.add_section(&table(0, &[constant(-1), (5, 8, 0, 0), (3, 4, 7, 12)], &[])).unwrap();
        let spilled = Location::Spilled(Slot { register: Register::Rsp, offset: 12 }, 4);
        let expected = [Location::Constant(-1), Location::Constant(99), spilled];
        assert_eq!(maps.deopt_at(5), Some((0, &expected[..])));
    }

    #[test]
    fn tables_of_several_objects_are_all_read() {
        let bytes = [table(0x100, &[], &[]), table(0x200, &[], &[spill(8); 2])].concat();
        assert_eq!(offsets(&bytes, 0x105), Ok(Some(vec![])));
        assert_eq!(offsets(&bytes, 0x205), Ok(Some(vec![(8, 8)])));
    }

    #[test]
    fn a_constant_base_does_not_move() {
        let bytes = table(0, &[], &[constant(0), spill(8)]);
        assert_eq!(offsets(&bytes, 5), Ok(Some(vec![])));
    }

    #[test]
    fn a_vector_is_a_pair_for_each_lane() {
        let bytes = table(0, &[], &[(3, 16, 7, 0), (3, 16, 7, 32)]);
        assert_eq!(offsets(&bytes, 5), Ok(Some(vec![(0, 32), (8, 40)])));
    }

    #[test]
    fn a_root_in_a_register_is_refused() {
        let bytes = table(0, &[], &[(1, 8, 3, 0); 2]);
        assert_eq!(offsets(&bytes, 5), Err(StackMapError::UnsupportedRoot(5)));
    }

    #[test]
    fn another_version_is_refused() {
        let mut bytes = table(0, &[], &[]);
        bytes[0] = 4;
        assert_eq!(offsets(&bytes, 5), Err(StackMapError::Version(4)));
    }

    #[test]
    fn every_truncation_is_refused() {
        let bytes = table(0, &[spill(16)], &[spill(0), spill(8)]);
        for length in 1..bytes.len() {
            assert_eq!(offsets(&bytes[..length], 5), Err(StackMapError::Corrupt));
        }
    }
}
