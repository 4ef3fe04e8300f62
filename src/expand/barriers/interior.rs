//! Refuses a derived pointer that is passed to a function which stores a reference through it.
//!
//! The callee takes its parameter for a base, and would remember an object that is none. The
//! rewrite refuses most such calls anyway, but not those of leaves, nor those in LLVM's spelling.

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Op, Value},
};
use hashbrown::{HashMap, HashSet};

use crate::{
    diagnostic::Diagnostic,
    model::{
        Dialect, Kind, Meaning, Program, Write, arguments_of, direct_callee, indices_of, receivers,
    },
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
        match (op.kind(), call) {
            (Kind::Offset, Some(call)) if moves(op) => {
                errors.push(refusal(call, write));
            }
            (Kind::Offset | Kind::Cast(_) | Kind::Select, _) => {
                open.extend(op.operands().map(|source| (source, write, call)));
            }
            _ => {}
        }
    }
    errors
}

/// Whether an offset may be anything but zero.
fn moves(op: Op) -> bool {
    match op.dialect() {
        Dialect::Gc => !matches!(Place::of(op).path, Path::Here),
        _ => indices_of(op).any(|index| index != Some(0)),
    }
}

fn refusal<'c>(call: Op<'c>, write: Op<'c>) -> Diagnostic<'c> {
    let message = "this passes a derived pointer, but the callee's barrier needs the object";
    let help = "pass the object and an offset, and derive the pointer where it is used";
    Diagnostic::error(call.location(), message, help)
        .with_note(write.location(), "a reference is written through it here")
}

/// What each argument and each result of a region is given, with the call that does so for a parameter.
fn sources<'c>(program: &Program<'c>) -> HashMap<Value<'c>, Vec<(Value<'c>, Option<Op<'c>>)>> {
    let entries: HashMap<_, _> =
        program.functions.iter().map(|function| (function.op.symbol(), function.entry())).collect();
    let mut sources: HashMap<_, Vec<_>> = HashMap::new();
    let mut add = |to: Value<'c>, from, call| {
        if to.ty().is_gc_operand() {
            sources.entry(to).or_default().push((from, call));
        }
    };
    for (function, op) in
        program.functions.iter().flat_map(|it| it.op.descendants().map(|op| (it.op, op)))
    {
        if op.has_regions() || op.next().is_none() {
            for (position, from) in op.operands().enumerate() {
                receivers(function, op, position).into_iter().for_each(|to| add(to, from, None));
            }
        }
        if let Some(entry) = direct_callee(op).and_then(|callee| entries.get(&Some(callee))) {
            entry.arguments().zip(arguments_of(op)).for_each(|(to, from)| add(to, from, Some(op)));
        }
    }
    sources
}
