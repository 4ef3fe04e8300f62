//! Tells which rule fired where, and how often.

use std::{fmt::Write as _, io::Write as _};

use gc_mlir_dialects::ir::Location;
use gc_mlir_patterns::rule::{Book, Statement};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Nothing,
    Counts,
    Places,
}

pub struct Trace<'a> {
    rules: Vec<&'a Statement>,
    pub(super) detail: Detail,
    counts: Vec<usize>,
    text: String,
}

impl<'a> Trace<'a> {
    pub fn new(book: &'a Book, detail: Detail) -> Self {
        let rules = Vec::from_iter(book.statements());
        Self { counts: vec![0; rules.len()], rules, detail, text: String::new() }
    }

    /// Takes the index among the book's statements of each rule that fired, with the place.
    pub fn record(&mut self, firings: Vec<(usize, Location)>) {
        for (rule, location) in firings {
            self.counts[rule] += 1;
            if self.detail == Detail::Places {
                let _ = writeln!(self.text, "{} fired at {location}", self.rules[rule].name);
            }
        }
    }

    pub fn print(mut self) {
        for (rule, count) in self.rules.iter().zip(self.counts).filter(|entry| entry.1 > 0) {
            let _ = writeln!(self.text, "{count:8} {}", rule.name);
        }
        // There is nowhere to report that standard error is closed.
        let _ = std::io::stderr().write_all(self.text.as_bytes());
    }
}
