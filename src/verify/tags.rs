//! Checks that a front end does not use a reference with its tag still on.

use gc_mlir_dialects::ir::Op;

use crate::{
    diagnostic::Diagnostic,
    model::{Cast, Function, Kind, Meaning},
};

/// The casts that take a tagged value for an address, where references may have tags.
///
/// The passes write such casts themselves, so a function that has been placed is not asked.
pub fn kept_tags<'c>(function: &Function<'c>) -> Vec<Diagnostic<'c>> {
    if function.strategy.tagging.tag_bits == 0 || function.is_placed() {
        return Vec::new();
    }
    let tagged = function.op.context().parse_type("!gc.tagged");
    let keeps_tag = |op: &Op<'c>| {
        op.kind() == Kind::Cast(Cast::Bits)
            && op.operand(0).ty() == tagged
            && op.result().ty().is_gc_ref()
            && op.result().ty() != tagged
    };
    let refusal = |op: Op<'c>| {
        let message =
            "this takes a tagged value for an address, but the strategy gives references tags";
        Diagnostic::error(op.location(), message, "use gc.unpack, which takes the tag off")
    };
    function.op.descendants().filter(keeps_tag).map(refusal).collect()
}
