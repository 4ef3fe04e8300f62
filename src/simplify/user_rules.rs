//! Loads a user's rules. One that is not sound never gets to run.

use gc_mlir_dialects::ir::Context;
use gc_mlir_patterns::{
    check::check_soundness,
    rule::{self, Rule, RuleError},
};

use crate::diagnostic::{Diagnostic, Outcome};

pub fn load_rules<'a, 'c>(
    context: Context<'c>,
    paths: impl Iterator<Item = &'a str>,
) -> Outcome<'c, Vec<Rule>> {
    let locate = |error: RuleError| {
        let (file, line, column) = error.position();
        Diagnostic::error(context.file_location(file, line, column), error.message, error.help)
    };
    let mut rules = Vec::new();
    for path in paths {
        let bytes = std::fs::read(path).map_err(|reason| {
            let (place, help) = (context.file_location(path, 0, 0), "name a readable .rules file");
            Diagnostic::error(place, format!("cannot read these rules: {reason}"), help)
        })?;
        let known = [rule::built_in(), &rules].concat();
        rules.extend(rule::parse(path, &bytes, &known).map_err(locate)?);
    }
    rules.iter().try_for_each(check_soundness).map_err(locate)?;
    Ok(rules)
}
