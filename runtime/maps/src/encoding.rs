//! The bytes of one record. Every number is LEB128.

use crate::{DEFAULT_ID, Error, Location, Pair, Record, Region, Register, Result, Slot, WORD};

/// A frame that is stopped at a statepoint. The runtime implements this for each walk of a stack.
pub trait Frame {
    /// The address of a slot.
    fn address_of(&self, slot: Slot) -> usize;
    /// The content of a slot. It is only asked for the start and the count of a region.
    fn word_in(&self, slot: Slot) -> usize;
}

/// A record where it lies in a table.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a>(pub(crate) &'a [u8]);

impl Entry<'_> {
    /// Calls `visit` with the addresses of a base and of a pointer that moves with it. Derived
    /// pointers come first, and then each base, once, with its own address twice.
    pub fn visit_roots(
        self,
        frame: &impl Frame,
        mut visit: impl FnMut(usize, usize),
    ) -> Result<()> {
        let mut reader = Reader(self.0);
        let (runs, rest) = reader.head()?;
        for pair in rest.iter().flat_map(|rest| &rest.derived) {
            visit(frame.address_of(pair.base), frame.address_of(pair.derived));
        }
        for _ in 0..runs {
            let start = frame.address_of(reader.slot()?);
            for word in words_in(reader.number()?) {
                visit(start + word * WORD, start + word * WORD);
            }
        }
        for region in rest.iter().flat_map(|rest| &rest.regions) {
            let start = value_in(frame, region.start)?;
            for element in 0..value_in(frame, region.count)? {
                for &word in &region.references {
                    let address = start + (element * region.stride as usize + word as usize) * WORD;
                    visit(address, address);
                }
            }
        }
        Ok(())
    }

    /// Gives `visit` the address of each of those roots whose object is to stay where it is, and
    /// whether it must.
    pub fn visit_pins(self, frame: &impl Frame, mut visit: impl FnMut(usize, bool)) -> Result<()> {
        let (_, rest) = Reader(self.0).head()?;
        let mut pins = rest.iter().flat_map(|rest| &rest.regions).filter(|it| it.is_pin());
        pins.try_for_each(|pin| {
            value_in(frame, pin.start).map(|slot| visit(slot, pin.stride == crate::regions::PIN))
        })
    }

    /// The whole record.
    pub fn decode(self) -> Result<Record> {
        let mut reader = Reader(self.0);
        let (runs, rest) = reader.head()?;
        let mut record = rest.unwrap_or_default();
        for _ in 0..runs {
            let start = reader.slot()?;
            record.bases.extend(words_in(reader.number()?).map(|word| start.plus_words(word)));
        }
        record.bases.sort_unstable();
        Ok(record)
    }
}

fn value_in(frame: &impl Frame, location: Location) -> Result<usize> {
    match location {
        Location::Constant(value) => Ok(value as usize),
        Location::Address(slot) => Ok(frame.address_of(slot)),
        Location::Spilled(slot, WORD) => Ok(frame.word_in(slot)),
        _ => Err(Error::Corrupt),
    }
}

fn words_in(bitmap: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(bitmap), |bits| Some(bits & bits.wrapping_sub(1)));
    rests.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
}

/// The bytes for `record`.
pub(crate) fn encode(record: &Record) -> Vec<u8> {
    let mut runs: Vec<(Slot, u64)> = Vec::new();
    for &slot in &record.bases {
        let word_in = |start: Slot| (0..64).find(|&word| start.plus_words(word) == slot);
        match runs.last_mut().and_then(|(start, bitmap)| Some((word_in(*start)?, bitmap))) {
            Some((word, bitmap)) => *bitmap |= 1 << word,
            None => runs.push((slot, 1)),
        }
    }
    let Record { id, derived, regions, deopt, .. } = record;
    let has_rest = *id != DEFAULT_ID || derived.len() + regions.len() + deopt.len() > 0;

    let mut writer = Writer(Vec::new());
    writer.number((runs.len() as u64) << 1 | u64::from(has_rest));
    if has_rest {
        writer.number(id ^ DEFAULT_ID);
        writer
            .list(derived, |w, pair| [pair.base, pair.derived].into_iter().for_each(|s| w.slot(s)));
        writer.list(regions, Writer::region);
        writer.list(deopt, Writer::location);
    }
    for (start, bitmap) in runs {
        writer.slot(start);
        writer.number(bitmap);
    }
    writer.0
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u64) {
        leb128::write::unsigned(&mut self.0, number).expect("a vector takes any bytes");
    }

    fn signed(&mut self, number: i64) {
        leb128::write::signed(&mut self.0, number).expect("a vector takes any bytes");
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    fn slot(&mut self, slot: Slot) {
        let register = Register::ALL.iter().take_while(|&&other| other != slot.register).count();
        self.signed(i64::from(slot.offset) << 2 | register as i64);
    }

    fn region(&mut self, region: &Region) {
        self.location(&region.start);
        self.location(&region.count);
        self.number(region.stride.into());
        self.list(&region.references, |writer, &word| writer.number(word.into()));
    }

    /// The kind is in the three lowest bits, under the size.
    fn location(&mut self, location: &Location) {
        let (kind, size) = match *location {
            Location::Constant(_) => (0, 0),
            Location::Address(_) => (1, 0),
            Location::Spilled(_, size) => (2, size),
            Location::InRegister(_, size) => (3, size),
            Location::Elsewhere => (4, 0),
        };
        self.number((size as u64) << 3 | kind);
        match *location {
            Location::Constant(value) => self.signed(value),
            Location::Address(slot) | Location::Spilled(slot, _) => self.slot(slot),
            Location::InRegister(register, _) => self.number(register.into()),
            Location::Elsewhere => {}
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    #[inline]
    fn number(&mut self) -> Result<u64> {
        leb128::read::unsigned(&mut self.0).map_err(|_| Error::Corrupt)
    }

    #[inline]
    fn signed(&mut self) -> Result<i64> {
        leb128::read::signed(&mut self.0).map_err(|_| Error::Corrupt)
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.number()?).map(|_| read(self)).collect()
    }

    /// How many runs of bases follow, and all else that the record has, which is mostly nothing.
    #[inline]
    fn head(&mut self) -> Result<(u64, Option<Record>)> {
        let head = self.number()?;
        Ok((head >> 1, (head & 1 == 1).then(|| self.rest()).transpose()?))
    }

    fn rest(&mut self) -> Result<Record> {
        Ok(Record {
            id: self.number()? ^ DEFAULT_ID,
            bases: Vec::new(),
            derived: self.list(|r| Ok(Pair { base: r.slot()?, derived: r.slot()? }))?,
            regions: self.list(Self::region)?,
            deopt: self.list(Self::location)?,
        })
    }

    #[inline]
    fn slot(&mut self) -> Result<Slot> {
        let bits = self.signed()?;
        let register = *Register::ALL.get(bits as usize & 3).ok_or(Error::Corrupt)?;
        Ok(Slot { register, offset: (bits >> 2) as i32 })
    }

    fn region(&mut self) -> Result<Region> {
        Ok(Region {
            start: self.location()?,
            count: self.location()?,
            stride: self.number()? as u32,
            references: self.list(|reader| Ok(reader.number()? as u32))?,
        })
    }

    fn location(&mut self) -> Result<Location> {
        let head = self.number()?;
        let size = (head >> 3) as usize;
        Ok(match head & 7 {
            0 => Location::Constant(self.signed()?),
            1 => Location::Address(self.slot()?),
            2 => Location::Spilled(self.slot()?, size),
            3 => Location::InRegister(self.number()? as u16, size),
            4 => Location::Elsewhere,
            _ => return Err(Error::Corrupt),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn any_slot() -> impl Strategy<Value = Slot> {
        let offset = prop_oneof![(-80..80).prop_map(|word| word * 8), any::<i32>()];
        (0..3usize, offset).prop_map(|(r, offset)| Slot { register: Register::ALL[r], offset })
    }

    fn any_location() -> impl Strategy<Value = Location> {
        prop_oneof![
            any::<i64>().prop_map(Location::Constant),
            any_slot().prop_map(Location::Address),
            (any_slot(), 0..99usize).prop_map(|(slot, size)| Location::Spilled(slot, size)),
            (any::<u16>(), 0..99usize).prop_map(|(r, size)| Location::InRegister(r, size)),
            Just(Location::Elsewhere),
        ]
    }

    proptest! {
        #[test]
        fn a_record_comes_back_as_it_was(
            id in prop_oneof![Just(DEFAULT_ID), any::<u64>()],
            bases in vec(any_slot(), 0..40),
            pairs in vec((any_slot(), any_slot()), 0..2),
            regions in vec((any_location(), any_location(), any::<u32>(), vec(any::<u32>(), 0..3)), 0..2),
            deopt in vec(any_location(), 0..3),
        ) {
            let derived = pairs.into_iter().map(|(base, derived)| Pair { base, derived }).collect();
            let region = |(start, count, stride, references)| Region { start, count, stride, references };
            let regions = regions.into_iter().map(region).collect();
            let mut record = Record { id, bases, derived, regions, deopt };
            record.normalise();
            prop_assert_eq!(Entry(&encode(&record)).decode(), Ok(record));
        }
    }

    /// Every register holds 1000, and every slot 2.
    struct Mock;

    impl Frame for Mock {
        fn address_of(&self, slot: Slot) -> usize {
            1000 + slot.offset as usize
        }

        fn word_in(&self, _: Slot) -> usize {
            2
        }
    }

    #[test]
    fn derived_pointers_are_visited_ahead_of_bases_and_regions() {
        let at = |offset| Slot { register: Register::Rsp, offset };
        let (start, count) = (Location::Address(at(800)), Location::Spilled(at(0), WORD));
        let record = Record {
            bases: vec![at(8), at(24)],
            derived: vec![Pair { base: at(8), derived: at(16) }],
            regions: vec![Region { start, count, stride: 3, references: vec![1] }],
            ..Record::default()
        };
        let mut seen = Vec::new();
        Entry(&encode(&record)).visit_roots(&Mock, |base, own| seen.push((base, own))).unwrap();
        assert_eq!(seen, [(1008, 1016), (1008, 1008), (1024, 1024), (1808, 1808), (1832, 1832)]);
    }
}
