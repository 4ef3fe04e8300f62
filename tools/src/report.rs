//! Shows MLIR's diagnostics with an excerpt of their source.

use std::{
    fmt, fs,
    io::Write,
    sync::{Arc, Mutex},
};

use gc_mlir_dialects::{llvm, messages::Message};
use melior::{diagnostic::DiagnosticSeverity, ir::Location};
use miette::{GraphicalReportHandler, LabeledSpan, Severity, SourceCode};

use crate::{excerpt::Excerpt, files::Source, listing::Listing, progress};

/// What separates a message from its advice in the diagnostics of gc-mlir.
const HELP_MARK: &str = "\nhelp: ";
/// How much of a line is shown after the place, and the last column that gets an excerpt at all.
const SHOWN_AFTER: usize = 200;
const LAST_COLUMN: usize = 2000;
/// How many bytes of a message are shown.
const LONGEST_TEXT: usize = 2000;

/// Prints a diagnostic on standard error.
pub fn print(diagnostic: &dyn miette::Diagnostic) {
    let mut text = String::new();
    let handler = GraphicalReportHandler::new().with_wrap_lines(false);
    if handler.render_report(&mut text, diagnostic).is_err() {
        text = diagnostic.to_string();
    }
    // There is nowhere to report that standard error is closed.
    let _ = writeln!(progress::cleared_stderr(), "{}", text.trim_matches('\n'));
}

/// A diagnostic of MLIR, ready for [`print`].
#[derive(Debug)]
pub struct Report {
    pub severity: Severity,
    message: String,
    help: Option<String>,
    excerpt: Option<(Excerpt, LabeledSpan)>,
    notes: Vec<Report>,
}

impl Report {
    /// `advice` is for an error that brings none of its own.
    pub fn new(diagnostic: &Message, input: &Source, advice: &str) -> Self {
        let severity = match diagnostic.severity {
            DiagnosticSeverity::Error => Severity::Error,
            DiagnosticSeverity::Warning => Severity::Warning,
            DiagnosticSeverity::Note | DiagnosticSeverity::Remark => Severity::Advice,
        };
        let (message, help) = match diagnostic.text.split_once(HELP_MARK) {
            Some((message, help)) => (message, Some(help)),
            None => (&*diagnostic.text, (severity == Severity::Error).then_some(advice)),
        };
        let position = Position::of(diagnostic.location);
        let excerpt = position.as_ref().and_then(|position| position.excerpt(input));

        // A location may name any file: the source of a front end, or nonsense in damaged bytecode.
        let is_elsewhere =
            |position: &Position| position.file != input.name && severity != Severity::Advice;
        let parts = [
            position.as_ref().is_none_or(is_elsewhere).then(|| input.name.clone()),
            position.as_ref().filter(|_| excerpt.is_none()).map(Position::to_string),
            position.and_then(|position| Some(format!("in {}", position.llvm_function(input)?))),
            Some(message.to_owned()),
        ];
        Self {
            severity,
            message: Vec::from_iter(parts.into_iter().flatten().map(shortened)).join(": "),
            help: help.map(str::to_owned).map(shortened),
            excerpt,
            notes: diagnostic.notes.iter().map(|note| Self::new(note, input, advice)).collect(),
        }
    }
}

/// `text` without its middle, if it is long. A message may quote any name or constant.
fn shortened(mut text: String) -> String {
    if text.len() > LONGEST_TEXT {
        let kept = LONGEST_TEXT / 2;
        let middle = text.floor_char_boundary(kept)..text.ceil_char_boundary(text.len() - kept);
        text.replace_range(middle, " [...] ");
    }
    text
}

/// A place in a file.
#[derive(PartialEq, Eq)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// The first position in a file that `location` mentions.
    pub fn of(location: Location) -> Option<Self> {
        let mut open = vec![location];
        while let Some(location) = open.pop() {
            if location.is_file_line_col_range() {
                let name = location.file_line_col_range_filename();
                let name = name.as_string_ref();
                // melior cannot read an empty string.
                let name = (name.to_raw().length > 0).then(|| name.as_str().ok());
                return Some(Self {
                    file: name.flatten().unwrap_or_default().to_owned(),
                    line: location.file_line_col_range_start_line(),
                    column: location.file_line_col_range_start_column(),
                });
            } else if let Some(place) = llvm::place_behind_debug_info(location) {
                open.push(place);
            } else if location.is_name() {
                open.push(location.name_child_location());
            } else if location.is_call_site() {
                open.extend([location.call_site_caller(), location.call_site_callee()]);
            } else if location.is_fused() {
                let parts = (0..location.fused_num_locations()).rev();
                open.extend(parts.map(|index| location.fused_location(index)));
            }
        }
        None
    }

    pub fn listing_in<'a>(&self, input: &'a Source) -> Option<&'a Listing> {
        (self.file == input.name && self.line > 0).then(|| input.listing())?
    }

    /// The file that this position is in, if that is a regular one.
    pub fn read_file(&self) -> Option<Listing> {
        fs::metadata(&self.file).ok().filter(fs::Metadata::is_file)?;
        Some(Listing::new(fs::read(&self.file).ok()?))
    }

    /// [`Self::read_file`], but only once for a run of diagnostics in one file.
    fn recent_file(&self) -> Option<Arc<Listing>> {
        static LAST: Mutex<Option<(String, Arc<Listing>)>> = Mutex::new(None);
        let mut last = LAST.lock().ok()?;
        if last.as_ref().is_none_or(|last| last.0 != self.file) {
            *last = Some((self.file.clone(), Arc::new(self.read_file()?)));
        }
        last.as_ref().map(|last| last.1.clone())
    }

    /// The name of the LLVM function that this position is in, as it is spelled there.
    fn llvm_function(&self, input: &Source) -> Option<String> {
        let listing = input.format.is_llvm().then(|| self.listing_in(input))??;
        Some(printable(listing.llvm_function_at(self.line)?, SHOWN_AFTER))
    }

    /// The line at this position with the one before it, and the word that starts there.
    fn excerpt(&self, input: &Source) -> Option<(Excerpt, LabeledSpan)> {
        let other;
        let listing = if let Some(listing) = self.listing_in(input) {
            listing
        } else {
            other = self.recent_file()?;
            &other
        };
        if self.line == 0 || self.column > LAST_COLUMN {
            return None;
        }

        let skipped = self.line.saturating_sub(2);
        let (before, line) = (listing.line(self.line - 1), listing.line(self.line)?);
        let (head, rest) = line.split_at(self.column.saturating_sub(1).min(line.len()));

        let mut text = String::new();
        if let Some(before) = before {
            text += &(printable(before, LAST_COLUMN) + "\n");
        }
        text += &printable(head, LAST_COLUMN);
        let rest = printable(rest, SHOWN_AFTER);
        let word = rest.split([' ', '(', ',']).next().unwrap_or_default();
        let span = LabeledSpan::underline((text.len(), word.len()));
        Some((Excerpt { file: self.file.clone(), skipped, text: text + &rest + "\n" }, span))
    }
}

fn printable(bytes: &[u8], limit: usize) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(limit)]);
    Vec::from_iter(text.trim_end_matches('\r').split('\t').map(escaped)).join("\t")
}

/// `text` with each character spelled out that could break a line, steer a terminal or pass for a
/// plain space.
pub fn escaped(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_odd_space = character.is_whitespace() && character != ' ';
        match character.is_control() || reorders || is_odd_space {
            true => result.extend(character.escape_default()),
            false => result.push(character),
        }
    }
    result
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => formatter.write_str(&self.file),
            line => write!(formatter, "{}:{line}:{}", self.file, self.column),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.severity {
            Severity::Error => "error: ",
            Severity::Warning => "warning: ",
            Severity::Advice => "",
        };
        write!(formatter, "{kind}{}", self.message)
    }
}

impl std::error::Error for Report {}

impl miette::Diagnostic for Report {
    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt.as_ref()?.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.excerpt.as_ref()?.1.clone())))
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn miette::Diagnostic> + '_>> {
        Some(Box::new(self.notes.iter().map(|note| note as _)))
    }
}
