//! How stack memory with references gets through LLVM: as a tail of a statepoint's deopt values.
//!
//! Each region is its start, its count, and the numbers that [`describe`] gives. The two of
//! [`trailer`] end the tail.

use crate::{Error, Region, Result};

const VERSION: u8 = 1;
/// The last value of a tail, with the version in its lowest byte.
const MARK: i64 = i64::from_be_bytes(*b"gcroots\0");

/// The stride of a pin: a region of one reference, whose object must not move.
pub const PIN: u32 = u32::MAX;
/// The same, but a collector that cannot pin may move it.
pub const OPTIONAL_PIN: u32 = PIN - 1;

/// The numbers for an element of `stride` words, of which those at `references` are references:
/// the stride and the length of a bitmap in one, and then the bitmap.
pub fn describe(stride: u32, references: impl IntoIterator<Item = u32>) -> Vec<i64> {
    let mut numbers = vec![0];
    for word in references {
        let index = 1 + word as usize / 64;
        numbers.resize(numbers.len().max(index + 1), 0);
        numbers[index] |= 1 << (word % 64);
    }
    numbers[0] = i64::from(stride) << 16 | (numbers.len() as i64 - 1);
    numbers
}

/// What follows `length` values of regions.
pub fn trailer(length: usize) -> [i64; 2] {
    [length as i64, MARK | i64::from(VERSION)]
}

/// Separates the program's own deopt values from the regions behind them. `number` gives the value
/// of a constant.
pub fn split_off<T: Copy>(
    deopt: &[T],
    number: impl Fn(T) -> Option<i64>,
) -> Result<(&[T], Vec<Region<T>>)> {
    let is_mark = |mark: &i64| mark & !0xFF == MARK;
    let (values, length, version) = match *deopt {
        [ref values @ .., length, mark] if let Some(mark) = number(mark).filter(is_mark) => {
            (values, number(length).ok_or(Error::Corrupt)? as usize, mark as u8)
        }
        _ => return Ok((deopt, Vec::new())),
    };
    if version != VERSION {
        return Err(Error::Version { found: version, known: VERSION });
    }
    let (own, mut tail) = values.split_at(values.len().checked_sub(length).ok_or(Error::Corrupt)?);
    let mut regions = Vec::new();
    while let [start, count, shape, ref rest @ ..] = *tail {
        let shape = number(shape).ok_or(Error::Corrupt)?;
        let bitmap;
        (bitmap, tail) = rest.split_at_checked(shape as u16 as usize).ok_or(Error::Corrupt)?;
        let mut references = Vec::new();
        for (&bits, first) in bitmap.iter().zip((0..).step_by(64)) {
            let bits = number(bits).ok_or(Error::Corrupt)?;
            references.extend((0..64).filter(|bit| bits >> bit & 1 == 1).map(|bit| first + bit));
        }
        regions.push(Region { start, count, stride: (shape >> 16) as u32, references });
    }
    tail.is_empty().then_some((own, regions)).ok_or(Error::Corrupt)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Location::{self, Constant};

    fn with_tail(references: &[u32]) -> Vec<Location> {
        let region = [vec![8, 3], describe(200, references.iter().copied())].concat();
        [&[42], &region[..], &trailer(region.len())].concat().into_iter().map(Constant).collect()
    }

    #[test]
    fn a_region_comes_back_and_leaves_the_own_values() {
        let references = vec![0, 63, 64, 199];
        let deopt = with_tail(&references);
        let region = Region { start: Constant(8), count: Constant(3), stride: 200, references };
        assert_eq!(split_off(&deopt, Location::number), Ok((&[Constant(42)][..], vec![region])));
    }

    #[test]
    fn a_newer_tail_is_refused() {
        let mut deopt = with_tail(&[0]);
        *deopt.last_mut().unwrap() = Constant(MARK | 2);
        assert_eq!(split_off(&deopt, Location::number), Err(Error::Version { found: 2, known: 1 }));
    }
}
