//! Finds the code that foreign ops turn into.
//!
//! A dialect's conversion runs inside `--gc-lower`, after the rewrite and the verifier, and may
//! make calls, allocate and expose addresses. So each function that had foreign ops is rewritten
//! and verified again, and nothing has to be guessed about an op that no strategy names.

use gc_mlir_dialects::{
    ir::{Attribute, Op},
    pass::Reported,
};

use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    model::{Collects, Function, Kind, Meaning, Program, Role, attr, is_foreign},
};

/// The name on the location of a leaf op, by which the calls that it becomes are known.
const LEAF: &str = "leaf op";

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
            if let Some(definition) = definition.filter(|op| op.kind() == Kind::Strategy) {
                definition.set_attribute(attr::REFERENCES, context.array(&Vec::from_iter(types)));
            }
        }
    }
    Ok(any)
}

fn mark<'c>(program: &Program<'c>, function: &Function<'c>) -> bool {
    let foreign = Vec::from_iter(function.op.descendants().filter(|&op| is_foreign(op)));
    if foreign.is_empty() {
        return function.op.has(attr::UNFINISHED);
    }
    for &op in &foreign {
        let is_declared =
            op.kind() == Kind::Call || function.strategy.foreign_ops.effect(op).is_some();
        if is_declared && program.collects(function, op) == Collects::Never {
            op.set_location(op.location().named(LEAF));
        }
    }
    // A function that has not been rewritten goes out with plain calls, as it asks.
    let lacks_roots =
        |op: Op<'c>| op.kind().calls() && program.collects(function, op) == Collects::Pending;
    if function.role != Role::Hook && !function.op.descendants().any(lacks_roots) {
        function.op.mark(attr::UNFINISHED);
    }
    true
}

/// The programs in `root`, each with only the functions that were marked.
pub fn after_conversion(root: Op<'_>) -> Result<Vec<Program<'_>>, Reported> {
    for op in root.descendants() {
        if let Some(location) = op.location().behind_name(LEAF) {
            op.set_location(location);
            if op.traits().call {
                op.mark(attr::LEAF);
            }
        }
    }
    let mut programs = Program::all(root)?;
    for program in &mut programs {
        report(program.module.children().filter_map(unmanaged_reference))?;
        program.functions.retain(|function| {
            let is_marked = function.op.has(attr::UNFINISHED);
            function.op.remove_attribute(attr::UNFINISHED);
            // What could not be converted is reported at the end.
            is_marked && !function.op.descendants().any(is_foreign)
        });
    }
    Ok(programs)
}

/// Refuses a strategy if one of its references has become a native pointer: every other pointer
/// would be taken for a reference too.
fn unmanaged_reference(op: Op<'_>) -> Option<Diagnostic<'_>> {
    let references = (op.kind() == Kind::Strategy).then(|| op.inherent(attr::REFERENCES))??;
    let native = Attribute::types(references).find(|ty| ty.address_space() == Some(0))?;
    let message = format!("a reference of this strategy has been lowered to {native}");
    Some(Diagnostic::error(op.location(), message, "convert its type to !llvm.ptr<1>"))
}
