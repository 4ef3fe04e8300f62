//! Loads a user's rules. One that is not sound never gets to run.

use std::borrow::Cow;

use gc_mlir_dialects::ir::Context;
use gc_mlir_patterns::{
    check::{check_op_soundness, check_soundness},
    rule::{self, Book, RuleError},
};

use crate::diagnostic::{Diagnostic, Outcome};

/// The built-in rules, and then those of the files.
pub fn load_rules<'a, 'c>(
    context: Context<'c>,
    paths: impl Iterator<Item = &'a str>,
) -> Outcome<'c, Cow<'static, Book>> {
    let (locate, mut own) = (|error| located(context, error), Book::default());
    for path in paths {
        let bytes = std::fs::read(path).map_err(|reason| {
            let (place, help) = (context.file_location(path, 0, 0), "name a readable .rules file");
            Diagnostic::error(place, format!("cannot read these rules: {reason}"), help)
        })?;
        // A later release may have a built-in rule of any name, so only the user's must differ.
        own.append(rule::parse(path, &bytes, &own).map_err(locate)?);
    }
    own.references.iter().try_for_each(check_soundness).map_err(locate)?;
    for rule in &mut own.ops {
        rule.is_exact = check_op_soundness(rule).map_err(locate)?;
    }
    let mut book = Cow::Borrowed(rule::built_in());
    if own.statements().next().is_some() || !own.costs.is_empty() {
        book.to_mut().append(own);
    }
    Ok(book)
}

pub fn located(context: Context<'_>, error: RuleError) -> Diagnostic<'_> {
    let (file, line, column) = error.position();
    Diagnostic::error(context.file_location(file, line, column), error.message, error.help)
}
