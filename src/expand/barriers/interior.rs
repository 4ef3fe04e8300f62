//! Refuses a derived pointer that is passed to a function which stores a reference through it.
//!
//! The callee takes its parameter for a base, and would remember an object that is none. The
//! rewrite refuses most such calls anyway, but not those of leaves, nor those in LLVM's spelling.

use gc_mlir_dialects::ir::{Attribute, Op, Value};
use hashbrown::{HashMap, HashSet};

use super::writes::{Write, arguments};
use crate::{
    diagnostic::Diagnostic,
    ir::Kind,
    program::{Program, direct_callee},
};

/// An error for each such call within the module.
pub fn refusals<'a, 'c: 'a>(
    program: &Program<'c>,
    writes: impl Iterator<Item = &'a Write<'c>>,
) -> Vec<Diagnostic<'c>> {
    let sources = sources(program);
    // A value, the write that it reaches, and the call on the way if there is one.
    let mut open = Vec::from_iter(writes.map(|write| (write.target, write.op, None)));
    let (mut seen, mut errors) = (HashSet::new(), Vec::new());
    while let Some((value, write, call)) = open.pop() {
        if !value.ty().is_gc_operand() || !seen.insert((value, call.is_some())) {
            continue;
        }
        let passed = sources.get(&value).into_iter().flatten();
        open.extend(passed.map(|&(source, through)| (source, write, through.or(call))));
        let Some(op) = value.defining_op() else {
            continue;
        };
        match (program.kinds.of(op), call) {
            (Kind::Offset, Some(call)) if op.operand_count() > 1 || moves(op) => {
                errors.push(refusal(call, write));
            }
            (Kind::Offset | Kind::Cast | Kind::Select, _) => {
                open.extend(op.operands().map(|source| (source, write, call)));
            }
            _ => {}
        }
    }
    errors
}

/// Whether an offset that is all in attributes is anything but zero.
fn moves(op: Op) -> bool {
    let mut indices =
        op.inherent("rawConstantIndices").into_iter().flat_map(Attribute::i32_elements);
    op.inherent("field").is_some() || indices.any(|index| index != 0)
}

fn refusal<'c>(call: Op<'c>, write: Op<'c>) -> Diagnostic<'c> {
    let message = "this passes a derived pointer, but the callee's barrier needs the object";
    let help = "pass the object and an offset, and derive the pointer where it is used";
    Diagnostic::error(call.location(), message, help)
        .with_note(write.location(), "a reference is written through it here")
}

/// What each argument of a block is given, with the call that does so for a parameter.
fn sources<'c>(program: &Program<'c>) -> HashMap<Value<'c>, Vec<(Value<'c>, Option<Op<'c>>)>> {
    let entries: HashMap<_, _> =
        program.functions.iter().map(|function| (function.op.symbol(), function.entry())).collect();
    let mut sources: HashMap<_, Vec<_>> = HashMap::new();
    let mut add = |to: Value<'c>, from, call| {
        if to.ty().is_gc_operand() {
            sources.entry(to).or_default().push((from, call));
        }
    };
    for op in program.functions.iter().flat_map(|function| function.op.descendants()) {
        for (edge, successor) in op.successors().enumerate() {
            let passed = op.operands_at(op.forwarded_operands(edge).unwrap_or_default());
            successor.arguments().zip(passed).for_each(|(to, from)| add(to, from, None));
        }
        if matches!(program.kinds.of(op), Kind::Call | Kind::Statepoint)
            && let Some(entry) = direct_callee(op).and_then(|callee| entries.get(&Some(callee)))
        {
            entry.arguments().zip(arguments(op)).for_each(|(to, from)| add(to, from, Some(op)));
        }
    }
    sources
}
