//! MMTk's write barrier, in front of every op that puts a reference in the heap.
//!
//! The barrier remembers the object that is written to, and does not collect. So it needs neither
//! the slot nor the value, and serves stores, atomics and copies alike.

mod fresh;
mod hooked;
mod interior;
mod writes;

use gc_mlir_dialects::{
    ir::{Builder, Op, StructuredLowering},
    pass::Reported,
};
use hashbrown::HashSet;
use writes::{Write, Writes};

use super::{
    bundled::Bundled, collector::Collector, hoist_stack_slots, hooks::Template, inline::inline,
    structured,
};
use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    foreign,
    program::{Function, Program, body_of},
};

/// Marks a function that has its barriers. In one whose foreign ops may yet become writes, it marks
/// each write that has been seen instead.
pub const REMEMBERED: &str = "gc.remembered";

/// Gives each function MMTk's barriers if the module is for that, and readies it for its strategy's.
pub fn insert<'c>(
    program: &Program<'c>,
    lowering: &StructuredLowering<'c>,
) -> Result<(), Reported> {
    hooked::prepare(program)?;
    if Collector::of(program.module)? != Some(Collector::Mmtk) {
        hooked::finish(program);
        return Ok(());
    }
    report(unmanaged_writes(program))?;
    let (mut work, mut errors) = (Vec::new(), Vec::new());
    let found = program.map_functions(|function| needed(program, function, lowering));
    for (function, writes) in program.functions.iter().zip(found) {
        match writes {
            Ok(writes) if writes.is_empty() => {}
            Ok(writes) => work.push((function, writes)),
            Err(error) => errors.push(error),
        }
    }
    report(errors)?;
    let context = program.module.context();

    if work.is_empty() {
        return Ok(());
    }
    report(interior::refusals(program, work.iter().flat_map(|(_, writes)| writes)))?;

    let source = Bundled::declare(program, include_str!("barrier.mlir"))?;
    let body = body_of(source.named("remember")).expect("it has a body");
    context.map_in_parallel(&work, |(function, writes)| {
        hoist_stack_slots(function.entry(), function.entry());
        for &Write { op, target } in writes.iter().rev() {
            let base = Builder::before(op).value("gc.pointer_base", &[target], target.ty());
            inline(Template { body, result: None }, op, &[base], function.entry(), drop);
        }
    });
    Ok(())
}

/// The writes that need a barrier, in order, once all of them stand in the function's own blocks.
fn needed<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    lowering: &StructuredLowering<'c>,
) -> Outcome<'c, Vec<Write<'c>>> {
    if function.op.attribute(REMEMBERED).is_some() {
        return Ok(Vec::new());
    }
    let find = || Writes::new(program, function.op, &function.strategy).all();
    let mut writes = find()?;
    if writes.iter().any(|write| write.op.block().parent() != function.op) {
        let ops: HashSet<Op> = writes.iter().map(|write| write.op).collect();
        structured::flatten(lowering, function, |op| ops.contains(&op), |_| false)?;
        writes = find()?;
    }
    let (unit, all) = (function.op.context().unit(), Vec::from_iter(writes.iter().map(|it| it.op)));
    writes.retain(|write| write.op.attribute(REMEMBERED).is_none());
    if function.op.descendants().any(foreign::is_foreign) {
        all.into_iter().for_each(|op| op.set_attribute(REMEMBERED, unit));
    } else {
        all.into_iter().for_each(|op| op.remove_attribute(REMEMBERED));
        function.op.set_attribute(REMEMBERED, unit);
    }
    fresh::leave_out(program, function, &mut writes);
    Ok(writes)
}

/// Without a strategy a function gets no rewrite, so nothing could find the base of what it writes.
fn unmanaged_writes<'c>(program: &Program<'c>) -> impl Iterator<Item = Diagnostic<'c>> {
    let managed: HashSet<Op> = program.functions.iter().map(|function| function.op).collect();
    let is_unmanaged = move |op: &Op<'c>| op.traits().function && !managed.contains(op);
    program.module.children().filter(is_unmanaged).filter_map(|function| {
        let strategy = &program.functions.first()?.strategy;
        let writes = match Writes::new(program, function, strategy).all() {
            Ok(writes) => writes,
            Err(refusal) => return Some(refusal),
        };
        let message = "this write needs a barrier, but its function has no strategy";
        let help = "name a strategy on the function or on the module";
        Some(Diagnostic::error(writes.first()?.op.location(), message, help))
    })
}
