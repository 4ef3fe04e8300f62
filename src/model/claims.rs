//! The attributes that make claims about memory which a moving heap breaks.

use crate::model::Meaning;
use gc_mlir_dialects::ir::{Attribute, Op};

use super::{attr, directives, target::features};

/// Of a parameter or a result.
pub const ABOUT_A_POINTER: [&str; 8] = [
    "llvm.dereferenceable",
    "llvm.dereferenceable_or_null",
    "llvm.noalias",
    "llvm.nofree",
    "llvm.readnone",
    "llvm.readonly",
    "llvm.returned",
    "llvm.writeonly",
];
/// Of a load or a store.
pub const ABOUT_AN_ACCESS: [&str; 5] =
    ["access_groups", "dereferenceable", "invariant", "invariantGroup", "noalias_scopes"];
/// The only kinds of metadata that still hold for one.
pub const TRUE_METADATA: [&str; 6] =
    ["alias.scope", "align", "nonnull", "nontemporal", "range", "type"];

/// Whether an entry of a `passthrough` list fails to hold for a function or a call that collects.
pub fn is_about_a_call(entry: Attribute) -> bool {
    matches!(directives::key(entry), Some("memory" | "nofree" | "nosync"))
}

/// Whether such an entry is one of [`ABOUT_A_POINTER`].
pub fn is_about_a_pointer(entry: Attribute) -> bool {
    ABOUT_A_POINTER.iter().any(|claim| claim.strip_prefix("llvm.") == directives::key(entry))
}

/// Whether a function says of a parameter what holds for one call of it only.
pub fn is_about_the_frame(function: Op) -> bool {
    const CLAIMS: [&str; 4] = [attr::BYVAL, "llvm.inalloca", "llvm.noalias", "llvm.preallocated"];
    let mut all = function.list(attr::ARG_ATTRS).flat_map(Attribute::entries);
    all.any(|(name, _)| CLAIMS.contains(&name.as_str()))
}

/// Whether an op says what holds within one call of its function only.
pub fn has_scopes(op: Op) -> bool {
    ["alias_scopes", "noalias_scopes"].iter().any(|name| op.inherent(name).is_some())
}

/// Whether `caller` has each attribute that the code of `callee` counts on. Its calls may count on
/// features that it lacks.
pub fn carry_over(callee: Op, caller: Op) -> bool {
    let mut names =
        [attr::PASSTHROUGH, attr::TARGET_CPU, attr::TARGET_FEATURES, "tune_cpu"].into_iter();
    let passes_vectors = |op: Op| op.kind().calls() && features::matter_at(op);
    names.all(|name| callee.attribute(name).is_none_or(|own| caller.attribute(name) == Some(own)))
        && !(features::are_named_by(caller) && callee.descendants().any(passes_vectors))
}
