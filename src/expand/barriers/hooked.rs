//! Sees that no write gets past a strategy's own barrier, which stands in for a `gc.store`.

use gc_mlir_dialects::{
    ir::{Attribute, Builder, NewOp, Op},
    pass::Reported,
};
use hashbrown::HashSet;

use super::{
    REMEMBERED, interior,
    writes::{Write, Writes, is_copy},
};
use crate::{
    diagnostic::{Diagnostic, report},
    ir::Kind,
    program::{Function, Program, direct_callee, strategy::Hook},
};

fn is_due(function: &Function) -> bool {
    function.strategy.hook(Hook::WriteBarrier).is_some()
        && function.op.attribute(REMEMBERED).is_none()
}

/// Turns each plain store of a reference into a `gc.store`, and refuses the other writes.
pub fn prepare(program: &Program) -> Result<(), Reported> {
    if !program.functions.iter().any(is_due) {
        return Ok(());
    }
    let collector = collector_code(program);
    let mut writes = Vec::new();
    for function in program.functions.iter().filter(|it| is_due(it) && !collector.contains(&it.op))
    {
        writes.extend(Writes::new(program, function.op, &function.strategy).all()?);
    }
    report(interior::refusals(program, writes.iter()))?;
    report(writes.into_iter().filter_map(into_heap_store))
}

/// Keeps the stores that are about to be inlined from being taken for the program's.
pub fn finish(program: &Program) {
    for function in program.functions.iter().filter(|function| is_due(function)) {
        function.op.set_attribute(REMEMBERED, function.op.context().unit());
    }
}

/// The functions that the strategies name, and all that those call.
fn collector_code<'c>(program: &Program<'c>) -> HashSet<Op<'c>> {
    let strategies = program.functions.iter().map(|function| &function.strategy);
    let hooks = strategies.flat_map(|it| Hook::ALL.into_iter().filter_map(|h| it.hook_symbol(h)));
    let (mut open, mut found) = (Vec::from_iter(hooks), HashSet::new());
    while let Some(symbol) = open.pop() {
        if let Some(function) = program.symbol(symbol).filter(|&function| found.insert(function)) {
            open.extend(function.descendants().filter_map(direct_callee));
        }
    }
    found
}

fn into_heap_store(Write { op, .. }: Write<'_>) -> Option<Diagnostic<'_>> {
    let is_plain = op.is("llvm.store")
        && op.operands().all(|operand| operand.ty().is_gc_operand())
        && op.inherent("volatile_").is_none()
        && op.inherent("ordering").and_then(Attribute::as_integer).is_none_or(|order| order == 0);
    if is_plain {
        let operands = [op.operand(0), op.operand(1)];
        Builder::before(op).create(NewOp { operands: &operands, ..NewOp::named("gc.store") });
        op.erase();
        None
    } else if op.is("gc.store") && op.operand(0).ty().is_gc_operand() {
        None
    } else if is_copy(op, Kind::of(op)) {
        let message = "the strategy's barrier does not see the references that this may copy";
        let help = "if there are any, copy them one by one";
        Some(Diagnostic::error(op.location(), message, help).only_warn())
    } else {
        let message = "the strategy's barrier cannot stand in for this write of a reference";
        let help = "store each reference plainly, or call a function of your collector";
        Some(Diagnostic::error(op.location(), message, help))
    }
}
