//! Expansion: polls, allocations and barriers become the code that their strategy names.
//!
//! That code is a fast path and a slow call. The call needs roots, so this precedes the rewrite.

pub mod barriers;
pub mod bundled;
pub mod collector;
pub mod hooks;
mod inline;
pub mod native;
pub mod structured;

use gc_mlir_dialects::{
    gc::{Path, Place, Statepoint},
    ir::{Attribute, Builder, NewOp, Op, StructuredLowering, Value},
    pass::Reported,
};
use hooks::Hooks;
pub use inline::{hoist_stack_slots, inline};

use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    ir::{BuildLlvm, Kind, cast_reference},
    place::calls,
    program::{
        CallClass, Function, Program, Role,
        layout::LENGTH_OFFSET,
        strategy::{Hook, Strategy},
    },
};

/// Longer arrays, and those of negative length, are asked for at this length. No heap can satisfy
/// that, and the size in bytes cannot wrap around.
const LONGEST_ARRAY: i64 = 1 << 48;

/// Expands every managed function of `program`.
pub fn run<'c>(program: &Program<'c>, lowering: &StructuredLowering<'c>) -> Result<(), Reported> {
    let prepared = program.map_functions(|function| {
        let (calls, may_have_sites) = survey(program, function);
        (native::prepare(program, function, calls), may_have_sites)
    });
    let (outcomes, wanted): (Vec<_>, Vec<_>) = prepared.into_iter().unzip();
    report(outcomes.into_iter().filter_map(Result::err))?;
    barriers::insert(program, lowering)?;

    let mut work = Vec::new();
    let mut errors = Vec::new();
    let functions = program.functions.iter().zip(wanted);
    let functions =
        Vec::from_iter(functions.filter_map(|(function, wanted)| wanted.then_some(function)));
    let context = program.module.context();
    let found =
        context.map_in_parallel(&functions, |function| find_sites(program, function, lowering));
    for (function, sites) in functions.into_iter().zip(found) {
        match sites {
            Ok(sites) if sites.is_empty() => {}
            Ok(sites) => work.push((function, sites)),
            Err(error) => errors.push(error),
        }
    }
    report(errors)?;

    let mut hooks = Hooks::default();
    for (function, sites) in &work {
        for &site in sites {
            hooks.require(program, &function.strategy, site)?;
        }
    }
    let outcomes = context.map_in_parallel(&work, |(function, sites)| {
        let expander = Expander { program, hooks: &hooks, function };
        hoist_stack_slots(function.entry(), function.entry());
        sites.iter().rev().try_for_each(|&(site, hook)| expander.expand(site, hook))
    });
    report(outcomes.into_iter().filter_map(Result::err))
}

/// The hook that stands in for `op` under `strategy`.
fn needed_hook<'c>(strategy: &Strategy<'c>, op: Op<'c>, kind: Kind) -> Option<Hook> {
    let hook = match kind {
        Kind::Poll => Hook::Poll,
        Kind::Alloc => Hook::Allocate,
        Kind::HeapLoad if op.result().ty().is_gc_operand() => Hook::ReadBarrier,
        Kind::HeapStore if op.operand(0).ty().is_gc_operand() => Hook::WriteBarrier,
        _ => return None,
    };
    strategy.hook(hook).map(|_| hook)
}

/// The function's calls, and whether it may have sites. If not, it is not walked again.
fn survey<'c>(program: &Program<'c>, function: &Function<'c>) -> (Vec<Op<'c>>, bool) {
    // Under a barrier, other writes and reads may still become sites.
    let barriers = [Hook::ReadBarrier, Hook::WriteBarrier];
    let mut may_have_sites = barriers.iter().any(|&hook| function.strategy.hook(hook).is_some());
    let mut calls = Vec::new();
    for op in function.op.descendants() {
        match program.kinds.of(op) {
            Kind::Call | Kind::Statepoint => calls.push(op),
            Kind::Poll | Kind::Alloc => may_have_sites = true,
            _ => {}
        }
    }
    (calls, may_have_sites)
}

/// The ops to expand, in order, once all of them stand in the function's own blocks.
fn find_sites<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    lowering: &StructuredLowering<'c>,
) -> Outcome<'c, Vec<(Op<'c>, Hook)>> {
    let hook_of = |op| needed_hook(&function.strategy, op, program.kinds.of(op));
    let mut sites = Vec::new();
    let mut nested = false;
    for op in function.op.descendants() {
        if let Some(hook) = hook_of(op) {
            nested |= op.block().parent() != function.op;
            sites.push((op, hook));
        }
    }
    // Other threads copy a hook while this runs, and what it holds could never be expanded.
    if let (Role::Hook, Some(&(op, _))) = (function.role, sites.first()) {
        let message = format!("a function that a strategy inlines cannot hold a {}", op.name());
        let help = "use llvm.load and llvm.store here, and call the collector directly";
        return Err(Diagnostic::error(op.location(), message, help));
    }
    if nested {
        structured::flatten(lowering, function, |op| hook_of(op).is_some(), |_| false)?;
        sites = function.op.children().filter_map(|op| Some((op, hook_of(op)?))).collect();
    }
    Ok(sites)
}

struct Expander<'a, 'c> {
    program: &'a Program<'c>,
    hooks: &'a Hooks<'c>,
    function: &'a Function<'c>,
}

impl<'c> Expander<'_, 'c> {
    fn expand(&self, site: Op<'c>, hook: Hook) -> Outcome<'c> {
        let arguments = match hook {
            Hook::Poll => Vec::new(),
            Hook::Allocate => self.size_and_layout(site).to_vec(),
            Hook::ReadBarrier => object_and_slot(site).to_vec(),
            Hook::WriteBarrier => [&object_and_slot(site)[..], &[site.operand(0)]].concat(),
        };
        let template = self.hooks.template(&self.function.strategy, hook);
        let mut adapted = Ok(());
        let adapt = |copy| adapted = self.pass_deopt_state(site, copy);
        let result = inline(template, site, &arguments, self.function.entry(), adapt)
            .map(|value| cast_reference(Builder::before(site), value, site.result().ty()));
        if let (Hook::Allocate, Some(object)) = (hook, result) {
            initialise(site, object, arguments[1]);
        }
        site.replace_with(result);
        adapted
    }

    /// Gives the deopt state of a poll to each safepoint in the code that stands for it.
    fn pass_deopt_state(&self, site: Op<'c>, copy: Vec<Op<'c>>) -> Outcome<'c> {
        if site.inherent("has_deopt").is_none() {
            return Ok(());
        }
        let collects = |op: Op<'c>| match Statepoint::of(op) {
            Some(statepoint) => statepoint.is_pending(),
            None => op.traits().call && self.program.calls.classify(op) == CallClass::Safepoint,
        };
        for op in Vec::from_iter(copy.into_iter().filter(|&op| collects(op))) {
            let marked = if op.traits().call { calls::mark(self.program, op)? } else { op };
            let statepoint = Statepoint::of(marked).expect("it is marked");
            statepoint.set_deopt(&Vec::from_iter(site.operands()));
        }
        Ok(())
    }

    fn size_and_layout(&self, alloc: Op<'c>) -> [Value<'c>; 2] {
        let builder = Builder::before(alloc);
        let name = alloc.inherent("layout").expect("it is verified");
        let layout = self.program.layout(name);
        let alignment = i64::from(self.function.strategy.alignment);
        let padded = i64::from(layout.fixed_size) + alignment - 1;
        let size = match alloc.operands().next() {
            None => builder.constant(64, padded & -alignment),
            Some(length) => {
                let length = builder.arithmetic("llvm.intr.umin", length, LONGEST_ARRAY);
                let elements = builder.arithmetic("llvm.mul", length, layout.element_size().into());
                let total = builder.arithmetic("llvm.add", elements, padded);
                builder.arithmetic("llvm.and", total, -alignment)
            }
        };
        let pointer = builder.context().pointer_type(0);
        let address = builder.value_with("gc.layout_address", &[], &[("layout", name)], pointer);
        [size, address]
    }
}

/// Writes the header, and an array's length, before any safepoint can see the object.
fn initialise<'c>(alloc: Op<'c>, object: Value<'c>, layout: Value<'c>) {
    let builder = Builder::before(alloc);
    let store =
        |operands: &[Value<'c>]| builder.create(NewOp { operands, ..NewOp::named("gc.store") });
    store(&[layout, object]);
    if let Some(length) = alloc.operands().next() {
        store(&[length, object, builder.constant(64, LENGTH_OFFSET.into())]);
    }
}

/// What a barrier gets for the place that `access` names.
fn object_and_slot<'c>(access: Op<'c>) -> [Value<'c>; 2] {
    let (context, Place { object, path }) = (access.context(), Place::of(access));
    let derive = |operands: &[_], attributes: &[(&str, Attribute<'c>)]| {
        Builder::before(access).value_with("gc.derive", operands, attributes, context.gc_ref_type())
    };
    let slot = match path {
        Path::Field(layout, field) => {
            let field = context.integer(32, field as i64);
            derive(&[object], &[("layout", layout), ("field", field)])
        }
        Path::Element(layout, index) => derive(&[object, index], &[("layout", layout)]),
        Path::Here => object,
        Path::Bytes(count) => derive(&[object, count], &[]),
    };
    match path {
        Path::Field(..) | Path::Element(..) => [object, slot],
        _ => [Builder::before(access).value("gc.pointer_base", &[object], object.ty()), slot],
    }
}
