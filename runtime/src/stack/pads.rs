//! Reads the table of landing pads that LLVM writes for a function.
//!
//! A null clause catches everything. Other clauses name types of other languages, and catch nothing.

/// The encoding of a field that is absent.
const OMITTED: u8 = 0xFF;

/// Where an exception that comes out of one call lands.
#[derive(Clone, Copy)]
pub struct Pad {
    /// From the start of the function.
    pub offset: usize,
    /// Which clause catches, or 0.
    pub selector: usize,
    pub cleans_up: bool,
}

impl Pad {
    const NONE: Self = Self { offset: 0, selector: 0, cleans_up: false };

    /// That of the call at this offset in its function, unless the table has an unknown form.
    ///
    /// # Safety
    ///
    /// `table` must be null, or the function's.
    pub unsafe fn of(table: *const u8, call: usize) -> Option<Self> {
        if table.is_null() { Some(Self::NONE) } else { Reader(table).find_pad(call) }
    }
}

/// A position in a function's table. Only [`Pad::of`] makes one, and reads follow the format.
#[derive(Clone, Copy)]
struct Reader(*const u8);

impl Reader {
    fn byte(&mut self) -> u8 {
        // SAFETY: the table is whole, and says itself how far each of its parts goes.
        let byte = unsafe { *self.0 };
        self.0 = self.0.wrapping_add(1);
        byte
    }

    /// A LEB128 number, with its width in bits.
    fn variable(&mut self) -> (usize, u32) {
        let (mut value, mut bits) = (0, 0);
        loop {
            let byte = self.byte();
            value |= usize::from(byte & 0x7F).unbounded_shl(bits);
            bits += 7;
            if byte & 0x80 == 0 {
                return (value, bits);
            }
        }
    }

    fn signed(&mut self) -> isize {
        let (value, bits) = self.variable();
        let unused = usize::BITS.saturating_sub(bits);
        (value << unused).cast_signed() >> unused
    }

    fn encoded(&mut self, encoding: u8) -> Option<usize> {
        if encoding == 1 {
            return Some(self.variable().0);
        }
        Some((0..size_of_encoding(encoding)?).map(|at| usize::from(self.byte()) << (8 * at)).sum())
    }

    /// Reads a length, and returns the position that lies so far behind it.
    fn end(&mut self) -> Self {
        let length = self.variable().0;
        Self(self.0.wrapping_add(length))
    }

    fn find_pad(mut self, call: usize) -> Option<Pad> {
        (self.byte() == OMITTED).then_some(())?;
        let type_encoding = self.byte();
        let types = (type_encoding != OMITTED).then(|| self.end());
        let (encoding, actions) = (self.byte(), self.end());
        let catches_all = |selector: usize| {
            // The types are counted backwards from their end.
            let size = size_of_encoding(type_encoding)?;
            Some(Self(types?.0.wrapping_sub(selector * size)).encoded(type_encoding)? == 0)
        };

        while self.0 < actions.0 {
            let (start, length) = (self.encoded(encoding)?, self.encoded(encoding)?);
            let (offset, action) = (self.encoded(encoding)?, self.variable().0);
            if offset == 0 || !(start..start + length).contains(&call) {
                continue;
            }
            let mut pad = Pad { offset, selector: 0, cleans_up: action == 0 };
            let mut next = action.checked_sub(1).map(|at| Self(actions.0.wrapping_add(at)));
            while let Some(mut record) = next.take() {
                match record.signed() {
                    0 => pad.cleans_up = true,
                    selector @ 1.. if pad.selector == 0 && catches_all(selector as usize)? => {
                        pad.selector = selector as usize;
                    }
                    _ => {}
                }
                let (link, distance) = (record.0, record.signed());
                next = (distance != 0).then_some(Self(link.wrapping_offset(distance)));
            }
            return Some(pad);
        }
        Some(Pad::NONE)
    }
}

fn size_of_encoding(encoding: u8) -> Option<usize> {
    match encoding & 7 {
        0 | 4 => Some(8),
        2 => Some(2),
        3 => Some(4),
        _ => None,
    }
}
