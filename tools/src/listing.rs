//! Text that diagnostics quote from.

use std::sync::Arc;

/// A text whose lines are found in constant time. They count from 1.
pub struct Listing {
    text: Arc<Vec<u8>>,
    /// Where each line starts, and where one more would.
    starts: Vec<usize>,
}

impl Listing {
    pub fn new(text: impl Into<Arc<Vec<u8>>>) -> Self {
        let text = text.into();
        let ends = memchr::memchr_iter(b'\n', &text);
        // Counting is far cheaper than the fresh pages that a growing list would touch.
        let mut starts = Vec::with_capacity(ends.clone().count() + 2);
        starts.push(0);
        starts.extend(ends.chain([text.len()]).map(|end| end + 1));
        Self { text, starts }
    }

    pub fn line(&self, number: usize) -> Option<&[u8]> {
        let (start, next) = (self.starts.get(number.checked_sub(1)?)?, self.starts.get(number)?);
        Some(&self.text[*start..next - 1])
    }

    /// The name of the function of LLVM IR that holds a line, as it is spelled there.
    pub fn llvm_function_at(&self, number: usize) -> Option<&[u8]> {
        let mut above = (1..=number).rev().map_while(|line| Some(self.line(line)?.trim_ascii()));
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
