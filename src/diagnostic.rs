//! Errors and warnings as values, so that threads can return them and their order is fixed.

use std::borrow::Cow;

use gc_mlir_dialects::{
    ir::{Location, Severity},
    pass::Reported,
};
use hashbrown::HashMap;

/// How often one warning is shown before the rest are only counted.
const REPEATS_SHOWN: usize = 5;

/// Something to tell the user: where, what is wrong, and what to do.
#[derive(Debug)]
pub struct Diagnostic<'c> {
    severity: Severity,
    location: Location<'c>,
    message: Cow<'static, str>,
    help: Cow<'static, str>,
    notes: Vec<(Location<'c>, String)>,
}

/// The result of a step that stops at its first error.
pub type Outcome<'c, T = ()> = Result<T, Diagnostic<'c>>;

impl<'c> Diagnostic<'c> {
    pub fn error(
        location: Location<'c>,
        message: impl Into<Cow<'static, str>>,
        help: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            severity: Severity::Error,
            location,
            message: message.into(),
            help: help.into(),

            notes: Vec::new(),
        }
    }

    /// The same, as a warning.
    pub fn only_warn(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// The same, as a warning if it is `excused`.
    pub fn only_warn_if(self, excused: bool) -> Self {
        if excused { self.only_warn() } else { self }
    }

    /// The same, as an error.
    pub fn into_error(self) -> Self {
        Self { severity: Severity::Error, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn with_note(mut self, location: Location<'c>, note: &str) -> Self {
        self.notes.push((location, note.to_owned()));
        self
    }

    fn emit(&self) {
        let text = format!("{}\nhelp: {}", self.message, self.help);
        self.location.emit(self.severity, &text, &self.notes);
    }
}

impl From<Diagnostic<'_>> for Reported {
    fn from(diagnostic: Diagnostic) -> Self {
        diagnostic.emit();
        Reported
    }
}

/// The results of all steps, unless some have failed. Then each error is emitted.
pub fn all_or_report<'c, T>(outcomes: Vec<Outcome<'c, T>>) -> Result<Vec<T>, Reported> {
    let mut results = Vec::new();
    report(outcomes.into_iter().filter_map(|it| it.map(|result| results.push(result)).err()))?;
    Ok(results)
}

/// Emits diagnostics in order, and fails if any of them is an error.
pub fn report<'c>(diagnostics: impl IntoIterator<Item = Diagnostic<'c>>) -> Result<(), Reported> {
    let mut outcome = Ok(());
    let mut repeats = HashMap::new();
    let mut first_hidden = Vec::new();
    for diagnostic in diagnostics {
        if diagnostic.severity == Severity::Error {
            outcome = Err(diagnostic.into());
            continue;
        }
        let count = repeats.entry(diagnostic.message.clone()).or_insert(0);
        *count += 1;
        if *count <= REPEATS_SHOWN {
            diagnostic.emit();
        } else if *count == REPEATS_SHOWN + 1 {
            first_hidden.push(diagnostic);
        }
    }
    for mut summary in first_hidden {
        let hidden = repeats[&summary.message] - REPEATS_SHOWN;
        summary.message = format!("{} ({hidden} more like this)", summary.message).into();
        summary.emit();
    }
    outcome
}
