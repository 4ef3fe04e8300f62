//! Tells which rule fired where, and how often.

use std::{fmt::Write as _, io::Write as _};

use gc_mlir_dialects::ir::Location;
use gc_mlir_patterns::rule::Rule;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Nothing,
    Counts,
    Places,
}

pub struct Trace<'a> {
    rules: &'a [&'a Rule],
    pub(super) detail: Detail,
    counts: Vec<usize>,
    text: String,
}

impl<'a> Trace<'a> {
    pub fn new(rules: &'a [&'a Rule], detail: Detail) -> Self {
        Self { rules, detail, counts: vec![0; rules.len()], text: String::new() }
    }

    /// Takes the index of each rule that fired, with the place.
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
