//! A token's producer is always visible.
//!
//! The ops that make a token verify its uses. This finds the tokens that come from anywhere else,
//! which no verifier of the dialect gets to see.

use gc_mlir_dialects::{
    ir::{Attribute, Block, Location, Op, Region, Type},
    pass::Reported,
};
use hashbrown::HashMap;

use crate::{
    diagnostic::{Diagnostic, report},
    model::{Kind, Meaning, attr, has_inside},
};

/// Reports each place in `root` where a token would lose sight of its producer.
pub fn check_tokens(root: Op) -> Result<(), Reported> {
    let mut known = HashMap::new();
    let mut holds_token = |ty| *known.entry(ty).or_insert_with(|| holds_token(ty));
    let mut errors = Vec::new();
    for op in root.descendants() {
        let declared = || match op.signature() {
            Some((parameters, results)) => [parameters, results].concat(),
            None => Vec::from_iter(op.inherent(attr::GLOBAL_TYPE).and_then(Attribute::as_type)),
        };
        if op.results().any(|result| holds_token(result.ty()))
            && !matches!(op.kind(), Kind::DeoptState | Kind::Statepoint | Kind::Pad | Kind::Spill)
        {
            errors.push(refusal(op.location(), &format!("be made by {}", op.name())));
        } else if op.has_regions() && declared().into_iter().any(&mut holds_token) {
            errors.push(refusal(op.location(), &format!("be in the type of a {}", op.name())));
        } else {
            let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
            let tokens = arguments.filter(|argument| holds_token(argument.ty()));
            errors.extend(tokens.map(|token| refusal(token.location(), "be a block argument")));
        }
    }
    report(errors)
}

fn refusal<'c>(location: Location<'c>, what: &str) -> Diagnostic<'c> {
    let help = "use a token straight from the gc op that makes it, and pass on plain values";
    Diagnostic::error(location, format!("a token cannot {what}"), help)
}

fn holds_token<'c>(ty: Type<'c>) -> bool {
    let signature =
        |ty: Type<'c>| ty.signature().into_iter().flat_map(|(ins, outs)| [ins, outs].concat());
    let parts = |ty: Type<'c>| ty.members().into_iter().chain(signature(ty)).collect();
    ty.is_token() || has_inside(ty, parts, Type::is_token)
}
