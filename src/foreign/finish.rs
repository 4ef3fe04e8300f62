//! Gives roots to the code that foreign ops turn into.
//!
//! A dialect's conversion runs inside `--gc-lower`, after the rewrite and the verifier, and may
//! make calls, allocate and expose addresses. So each function that had foreign ops is rewritten
//! and verified again, and nothing has to be guessed about an op that no strategy names.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Op},
    pass::Reported,
};

use super::{Effect, UNFINISHED, is_foreign};
use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    program::{CallClass, Function, Program, Role},
    rewrite, verify,
};

/// The name on the location of a leaf op, by which the calls that it becomes are known.
const LEAF: &str = "gc.leaf";

/// Marks what [`after_conversion`] needs, and says whether there is any. Polls, allocations and
/// barriers must have been expanded, or their code would take over a leaf's location.
pub fn before_conversion(root: Op<'_>) -> Outcome<'_, bool> {
    let mut any = false;
    for program in Program::all(root)? {
        any |= program.map_functions(|function| mark(&program, function)).contains(&true);
        // The conversion then tells what the references become.
        for function in program.functions.iter().filter(|f| !f.strategy.references.is_empty()) {
            let context = function.op.context();
            let types = function.strategy.references.iter().map(|ty| ty.to_attribute());
            let definition = program.symbol(context.symbol(function.strategy.name));
            if let Some(definition) = definition.filter(|op| op.is("gc.strategy")) {
                definition.set_attribute("references", context.array(&Vec::from_iter(types)));
            }
        }
    }
    Ok(any)
}

fn mark<'c>(program: &Program<'c>, function: &Function<'c>) -> bool {
    let foreign = Vec::from_iter(function.op.descendants().filter(|&op| is_foreign(op)));
    if foreign.is_empty() {
        return function.op.attribute(UNFINISHED).is_some();
    }
    for &op in &foreign {
        let effect = function.strategy.foreign_ops.effect(op);
        let is_leaf_call = op.traits().call && program.calls.classify(op) == CallClass::Leaf;
        if is_leaf_call || matches!(effect, Some(Effect::Leaf | Effect::Deriving)) {
            op.set_location(op.location().named(LEAF));
        }
    }
    // A function that has not been rewritten goes out with plain calls, as it asks.
    let lacks_roots = |op: Op<'c>| match Statepoint::of(op) {
        Some(statepoint) => statepoint.is_pending(),
        None => op.traits().call && program.calls.classify(op) == CallClass::Safepoint,
    };
    if function.role != Role::Hook && !function.op.descendants().any(lacks_roots) {
        function.op.set_attribute(UNFINISHED, function.op.context().unit());
    }
    true
}

/// Rewrites and verifies the functions that were marked.
pub fn after_conversion(root: Op) -> Result<(), Reported> {
    for op in root.descendants() {
        if let Some(location) = op.location().behind_name(LEAF) {
            op.set_location(location);
            if op.traits().call {
                op.set_attribute("gc.leaf", op.context().unit());
            }
        }
    }
    for mut program in Program::all(root)? {
        report(program.module.children().filter_map(unmanaged_reference))?;
        program.functions.retain(|function| {
            let is_marked = function.op.attribute(UNFINISHED).is_some();
            function.op.remove_attribute(UNFINISHED);
            // What could not be converted is reported at the end.
            is_marked && !function.op.descendants().any(is_foreign)
        });
        // The types are LLVM's by now, but the code was not written for LLVM's lenient rules.
        let lenient = program.functions.iter().all(|function| function.strategy.follows_llvm);
        let judge = |found: Vec<Diagnostic>| match lenient {
            true => report(found),
            false => report(found.into_iter().map(Diagnostic::into_error)),
        };
        judge(rewrite::again(&program)?)?;
        let faults = program.map_functions(|function| verify::root_faults(&program, function));
        judge(faults.into_iter().flatten().collect())?;
    }
    Ok(())
}

/// Refuses a strategy if one of its references has become a native pointer: every other pointer
/// would be taken for a reference too.
fn unmanaged_reference(op: Op<'_>) -> Option<Diagnostic<'_>> {
    let references = op.is("gc.strategy").then(|| op.inherent("references"))??;
    let native = Attribute::types(references).find(|ty| ty.address_space() == Some(0))?;
    let message = format!("a reference of this strategy has been lowered to {native}");
    Some(Diagnostic::error(op.location(), message, "convert its type to !llvm.ptr<1>"))
}
