//! `gc-mlir explain`: shows each safepoint, and what lives across it.

mod dot;
mod json;
mod model;
mod names;
mod text;

use clap::ValueEnum;
use gc_mlir::commands::Account;
use model::Describer;

use crate::files::Source;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// A Graphviz graph of each function's blocks
    Dot,
}

/// `input` gives values the names that they have there.
pub fn render(accounts: &[Account], input: &Source, format: Format) -> String {
    let describer = Describer::new(input);
    let functions = Vec::from_iter(accounts.iter().map(|one| describer.function(one)));
    match format {
        Format::Text => text::render(&functions),
        Format::Json => json::render(&functions),
        Format::Dot => dot::render(&functions),
    }
}
