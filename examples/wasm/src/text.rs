//! MLIR as text, which is all that this front end writes.

use std::fmt::{self, Display, Write};

#[derive(Default)]
pub struct Text(pub String);

impl Text {
    pub fn line(&mut self, line: fmt::Arguments) {
        writeln!(self.0, "{line}").expect("a string takes anything");
    }
}

/// Adds a line.
macro_rules! emit {
    ($to:expr, $($format:tt)*) => { $to.line(format_args!($($format)*)) };
}
pub(crate) use emit;

/// Adds an op with one result of the given type, and gives that.
macro_rules! value {
    ($to:expr, $ty:expr, $($format:tt)*) => { $to.value($ty, format_args!($($format)*)) };
}
pub(crate) use value;

/// The items, with commas between them.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// A string literal.
pub fn quoted(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || byte == b' ' {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", String::from_iter(bytes.iter().map(escape)))
}
