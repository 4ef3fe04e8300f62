//! Checks what an inferred leaf promises beyond having no safepoint: that its callers reach this
//! body, and that it does not recurse where polls are promised.

use cranelift_entity::EntityRef;
use gc_mlir_dialects::ir::{Attribute, Op};
use hashbrown::HashMap;

use crate::{
    analysis::{Graph, Node, components},
    diagnostic::Diagnostic,
    program::{Program, direct_callee, leaves::INFERRED_LEAF},
};

const HELP: &str = "remove gc.inferred_leaf and gc.placed, and run --gc-place-safepoints again";

pub fn check<'c>(program: &Program<'c>) -> Vec<Diagnostic<'c>> {
    let leaves = Vec::from_iter(
        program.functions.iter().filter(|f| f.op.attribute(INFERRED_LEAF).is_some()),
    );
    let numbers: HashMap<Op, usize> = leaves.iter().map(|leaf| leaf.op).zip(0..).collect();
    let marked = program.module.children().filter(|op| op.attribute(INFERRED_LEAF).is_some());
    let unsure = marked.filter(|op| !numbers.contains_key(op) || may_be_replaced(*op));
    let mut faults = Vec::from_iter(unsure.map(|function| {
        let message = "this is taken for a leaf, but its calls may reach code that is not checked";
        Diagnostic::error(function.location(), message, HELP)
    }));

    let mut calls = Vec::new();
    for (caller, leaf) in leaves.iter().enumerate().filter(|(_, leaf)| leaf.strategy.polls) {
        let callee = |call| Some(*numbers.get(&program.symbol(direct_callee(call)?)?)?);
        // A call that is marked as a leaf is its author's promise.
        let unmarked = leaf.op.descendants().filter(|op| op.attribute("gc.leaf").is_none());
        calls.extend(unmarked.filter_map(|call| Some((call, caller, callee(call)?))));
    }
    let ends = calls.iter().map(|&(_, caller, callee)| (Node::new(caller), Node::new(callee)));
    let component = components(&Graph::new(leaves.len(), ends.collect()), |_| true);
    let recursive = calls.iter().filter(|call| component[call.1] == component[call.2]);
    faults.extend(recursive.map(|(call, ..)| {
        let message = "a thread can go around this recursion without ever reaching a safepoint";
        Diagnostic::error(call.location(), message, HELP)
    }));
    faults
}

/// Goes by the text of the attributes, not by the code that placement uses.
fn may_be_replaced(function: Op) -> bool {
    let linkage = function.attribute("linkage").or(function.attribute("llvm.linkage"));
    let linkage = linkage.map(|linkage| linkage.to_string());
    match linkage.as_deref().map(|text| text.trim_start_matches("#llvm.linkage")) {
        Some("<internal>" | "<private>") => false,
        None | Some("<external>") => {
            let is_default =
                function.attribute("visibility_").and_then(Attribute::as_integer) <= Some(0);
            let is_interposable =
                function.is("llvm.func") && is_default && function.attribute("dso_local").is_none();
            is_interposable || function.attribute("comdat").is_some()
        }
        Some(_) => true,
    }
}
