//! `--gc-lower`: everything becomes the LLVM dialect.
//!
//! Upstream's conversions run first and give the gc ops LLVM types. Then those ops are replaced.

mod adapter;
mod call;
mod deopt;
mod frame;
mod heap;
mod pads;
mod prepare;
mod runtime;
mod statepoint;
mod symbols;
mod tagged;
mod transition;
mod variadic;

use call::Call;
use frame::Frame;
pub use frame::KEEPS_SLOTS;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Builder, Op, Region, StructuredLowering},
    pass::{Invocation, Pass, Reported},
};
use statepoint::{Needs, ReturnConventions, StatepointLowering};
pub use symbols::COMPACT_MAPS;

use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    expand, foreign,
    ir::{Cfg, jump},
    program::{Function, Program, STRATEGY},
    tokens,
};

pub static PASS: Pass = Pass {
    name: "gc-lower",
    description: "Lower the whole module to the LLVM dialect",
    options: &[],
    nested_pipeline: "gc-expand-upstream,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts",
    run,
};

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let root = invocation.module;
    tokens::check(root)?;
    if convert(invocation)? {
        foreign::finish::after_conversion(root)?;
        convert(invocation)?;
    }

    let returns = ReturnConventions::default();
    for program in Program::all(root)? {
        runtime::lower(&program)?;
        let needs = program.map_functions(|function| lower_function(&program, function, &returns));
        let needs = needs.into_iter().collect::<Outcome<Vec<_>>>()?;
        symbols::lower(&program, needs.into_iter().fold(Needs::default(), Needs::union));
    }
    let mut left = None;
    for op in root.descendants() {
        if op.is("llvm.switch") && op.successors().len() == 1 {
            // The translation to LLVM IR crashes on a switch without cases.
            jump(Builder::before(op), op.successor(0), &Vec::from_iter(op.operands().skip(1)));
            op.erase();
        } else if op.dialect() != "llvm" && !op.is("builtin.module") {
            // A cast is only left behind by the op that is to blame.
            let is_cast = |op: &Op| op.is("builtin.unrealized_conversion_cast");
            left = left.filter(|first| !is_cast(first) || is_cast(&op)).or(Some(op));
        }
    }
    report(left.map(|op| {
        let message = format!("cannot lower {} to the LLVM dialect", op.name());
        let help = "run the pass that lowers it, or the types that it uses, before this one";
        Diagnostic::error(op.location(), message, help)
    }))
}

/// Expands what is left, and runs upstream's conversions. Returns whether they met foreign ops.
fn convert(invocation: &Invocation) -> Result<bool, Reported> {
    let (root, context) = (invocation.module, invocation.module.context());
    let lowering = StructuredLowering::new(context);
    for program in Program::all(root)? {
        expand::run(&program, &lowering)?;
        prepare::run(&program)?;
        // A strategy that only the use of `!gc.ref` implies would not survive the conversion.
        for function in &program.functions {
            function.op.set_attribute(STRATEGY, context.string(function.strategy.name));
        }
    }
    if !root.descendants().any(needs_conversion) {
        return Ok(false);
    }
    erase_unreachable_blocks(root);
    let had_foreign_ops = foreign::finish::before_conversion(root)?;
    invocation.run_nested_pipeline()?;
    Ok(had_foreign_ops)
}

/// Upstream's conversion is slow, and rewritten LLVM-dialect code can do without it.
fn needs_conversion(op: Op) -> bool {
    match op.name().as_str() {
        "gc.statepoint" | "gc.invoke" => {
            Statepoint::of(op).is_some_and(|s| !statepoint::has_llvm_result(s))
        }
        "gc.landingpad" => false,
        "gc.spill" | "gc.reload" | "gc.distance" | "gc.root_slot" | "gc.derive" => {
            !has_llvm_types(op)
        }
        "gc.keep_alive" => !op.operands().all(|value| value.ty().is_llvm_compatible()),
        "gc.relocate" | "gc.result" => !op.results().all(|value| value.ty().is_llvm_compatible()),
        _ => op.dialect() != "llvm",
    }
}

fn has_llvm_types(op: Op) -> bool {
    op.operands()
        .chain(op.results())
        .all(|value| value.ty().is_llvm_compatible() || value.ty().is_token())
}

/// Upstream's conversion would skip them, and leave their ops in converted functions.
fn erase_unreachable_blocks(root: Op) {
    let regions = root.descendants().flat_map(Op::regions);
    let branching: Vec<Region> =
        regions.filter(|region| region.blocks().nth(1).is_some()).collect();
    // Inner regions first, since one may be inside an unreachable block.
    branching.into_iter().rev().for_each(|region| _ = Cfg::pruned(region));
}

fn lower_function<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    returns: &ReturnConventions<'c>,
) -> Outcome<'c, Needs<'c>> {
    let is_projection =
        |op: &Op| matches!(op.name().as_str(), "gc.relocate" | "gc.result" | "gc.landingpad");
    let ops = function.op.descendants().filter(|op| op.dialect() == "gc" && !is_projection(op));
    let mut ops = Vec::from_iter(ops);
    let pads = pads::lower(function.op)?;
    let frame = Frame::lower(function, &mut ops)?;
    let mut statepoints = StatepointLowering::new(program, function, returns, frame);
    statepoints.needs.pads.extend(pads);
    for op in ops {
        // What the conversion could not retype stays, and is reported.
        if !op.operands().all(|operand| operand.ty().is_llvm_compatible()) {
            continue;
        }
        match Statepoint::of(op) {
            Some(statepoint) if !statepoint::has_llvm_result(statepoint) => {}
            Some(statepoint) => statepoints.lower(statepoint),
            None => heap::lower(program, op),
        }
    }
    Ok(statepoints.needs)
}

/// Replaces a pending statepoint that has no projections with its call, declared a leaf.
pub fn into_leaf_call<'c>(program: &Program<'c>, statepoint: Statepoint<'c>) {
    let (op, mut call) = (statepoint.op(), Call::plain(program, statepoint));
    call.attributes.push(("gc.leaf", op.context().unit()));
    call.build(Builder::before(op));
    op.erase();
}
