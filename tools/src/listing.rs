//! Text that diagnostics quote from.

/// A text whose lines are found in constant time. They count from 1.
pub struct Listing {
    text: Vec<u8>,
    /// Where each line starts, and where one more would.
    starts: Vec<usize>,
}

impl Listing {
    pub fn new(text: Vec<u8>) -> Self {
        let starts = memchr::memchr_iter(b'\n', &text).map(|position| position + 1);
        Self { starts: [0].into_iter().chain(starts).chain([text.len() + 1]).collect(), text }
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
