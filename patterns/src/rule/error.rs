//! What is wrong with a rule, and where.

use std::{ops::Range, sync::Arc};

use miette::{NamedSource, SourceSpan};

/// A rule that cannot be read, fails a test of its own, or is unsound.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{message}")]
pub struct RuleError {
    /// What is wrong.
    pub message: String,
    /// What to do.
    #[help]
    pub help: String,
    #[source_code]
    file: Arc<NamedSource<String>>,
    #[label]
    span: SourceSpan,
}

impl RuleError {
    pub(crate) fn new(
        file: &Arc<NamedSource<String>>,
        span: &Range<usize>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        let (message, help) = (message.into(), help.into());
        Self { message, help, file: Arc::clone(file), span: span.clone().into() }
    }

    /// The file, and the line and column, which count from 1.
    pub fn position(&self) -> (&str, usize, usize) {
        let before = &self.file.inner()[..self.span.offset()];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (self.file.name(), before.matches('\n').count() + 1, before.len() - line_start + 1)
    }
}
