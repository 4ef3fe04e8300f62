//! Text that diagnostics quote from.

use std::{ops::Range, sync::Arc};

use memchr::{memchr, memchr_iter};

/// A text whose lines are found by their numbers. They count from 1.
pub struct Listing {
    text: Arc<Vec<u8>>,
    /// For each page of the text, how many lines end before it.
    lines_before: Vec<usize>,
}

/// To count the lines of this many bytes is far cheaper than to list them.
const PAGE: usize = 2048;

impl Listing {
    pub fn new(text: impl Into<Arc<Vec<u8>>>) -> Self {
        let text = text.into();
        let counts = text.chunks(PAGE).map(|page| memchr_iter(b'\n', page).count());
        let lines_before = counts.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count)));
        Self { lines_before: lines_before.collect(), text }
    }

    /// Where a line starts and ends.
    fn span(&self, number: usize) -> Option<Range<usize>> {
        let start = match number.checked_sub(1)? {
            0 => 0,
            above => {
                let page = self.lines_before.partition_point(|&it| it < above).checked_sub(1)?;
                let mut ends = memchr_iter(b'\n', &self.text[page * PAGE..]);
                page * PAGE + ends.nth(above - self.lines_before[page] - 1)? + 1
            }
        };
        Some(start..memchr(b'\n', &self.text[start..]).map_or(self.text.len(), |it| start + it))
    }

    pub fn line(&self, number: usize) -> Option<&[u8]> {
        Some(&self.text[self.span(number)?])
    }

    /// The name of the function of LLVM IR that holds a line, as it is spelled there.
    pub fn llvm_function_at(&self, number: usize) -> Option<&[u8]> {
        let mut above = self.text[..self.span(number)?.end]
            .rsplit(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii);
        let header = above.find(|line| line.starts_with(b"define ") || line.starts_with(b"}"))?;
        let header = header.strip_prefix(b"define ")?;
        let name = &header[header.iter().position(|&byte| byte == b'@')?..];
        let mut quoted = false;
        let length = name.iter().position(|&byte| {
            quoted ^= byte == b'"';
            !quoted && byte == b'('
        });
        Some(&name[..length?])
    }
}
