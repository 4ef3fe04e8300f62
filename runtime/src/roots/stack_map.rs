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

/// The roots of every statepoint, by return address.
#[derive(Default)]
pub struct StackMaps {
    statepoints: HashMap<usize, Range<usize>>,
    pairs: Vec<Pair>,
}

#[derive(Clone, Copy)]
enum Location {
    Constant(i32),
    /// A large constant or the address of a stack object: nothing that moves.
    Fixed,
    /// Consecutive words: one for a reference, more for a vector of them.
    Slots(Slot, usize),
    Elsewhere,
}

impl StackMaps {
    /// The roots of the frame that `return_address` returns into, if it is managed.
    pub fn roots_at(&self, return_address: usize) -> Option<&[Pair]> {
        Some(&self.pairs[self.statepoints.get(&return_address)?.clone()])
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
        reader.skip(constant_count as usize * 8)?;

        let mut locations = Vec::new();
        for (function, records) in functions {
            for _ in 0..records {
                let offset = reader.record(&mut locations)?;
                self.add_statepoint(function.wrapping_add(offset), &locations)?;
            }
        }
        Ok(())
    }

    fn add_statepoint(&mut self, address: usize, locations: &[Location]) -> Result<()> {
        use Location::{Constant, Fixed, Slots};
        // A statepoint starts with its calling convention, its flags and its number of deopt
        // values. Any other record is a patchpoint's, which holds no roots.
        let [Constant(_), Constant(_), Constant(deopt), rest @ ..] = locations else {
            return Ok(());
        };
        let roots = rest.get(*deopt as usize..).ok_or(StackMapError::Corrupt)?;
        let start = self.pairs.len();
        for pair in roots.chunks(2) {
            let (base, derived, words) = match *pair {
                [Constant(_) | Fixed, _] => continue,
                [Slots(base, words), Constant(_) | Fixed] => (base, base, words),
                [Slots(base, words), Slots(derived, same)] if words == same => {
                    (base, derived, words)
                }
                _ => return Err(StackMapError::UnsupportedRoot(address)),
            };
            let lane = |slot: Slot, lane: usize| Slot {
                offset: slot.offset.wrapping_add((lane * WORD) as i32),
                ..slot
            };
            self.pairs.extend(
                (0..words)
                    .map(|index| Pair { base: lane(base, index), derived: lane(derived, index) }),
            );
        }
        self.statepoints.insert(address, start..self.pairs.len());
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

    /// Reads a record's locations, and returns its offset in its function.
    fn record(&mut self, locations: &mut Vec<Location>) -> Result<usize> {
        let (_id, offset, _reserved) = (self.u64()?, self.u32()?, self.u16()?);
        locations.clear();
        for _ in 0..self.u16()? {
            locations.push(self.location()?);
        }
        self.align()?;
        let (_padding, live_outs) = (self.u16()?, self.u16()?);
        self.skip(usize::from(live_outs) * 4)?;
        self.align()?;
        Ok(offset as usize)
    }

    fn location(&mut self) -> Result<Location> {
        let ([kind, _], size, register) = (self.take()?, usize::from(self.u16()?), self.u16()?);
        let (_reserved, offset) = (self.u16()?, self.u32()? as i32);
        let register = [Register::Rbx, Register::Rbp, Register::Rsp]
            .into_iter()
            .find(|&known| known as u16 == register);
        Ok(match (kind, register) {
            (3, Some(register)) if size % WORD == 0 => {
                Location::Slots(Slot { register, offset }, size / WORD)
            }
            (1 | 3, _) => Location::Elsewhere,
            (2 | 5, _) => Location::Fixed,
            (4, _) => Location::Constant(offset),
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
