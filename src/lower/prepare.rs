//! What has to happen before upstream's conversions run, in managed functions and others alike.

use gc_mlir_dialects::ir::{Attribute, Builder, NewOp, Op};

use crate::{
    diagnostic::Outcome,
    place, predicates,
    program::{Program, body_of},
};

pub fn run<'c>(program: &Program<'c>) -> Outcome<'c> {
    for function in program.module.children().filter(|op| op.traits().function) {
        keep_private(function);
        let ops: Vec<Op> = function.descendants().filter(|op| op.dialect() == "gc").collect();
        function.descendants().filter(|op| op.is("llvm.alloca")).for_each(retype_slot);
        let mut states = Vec::new();
        for op in ops {
            match op.name().as_str() {
                "gc.ssa_copy" => predicates::remove_copy(op),
                "gc.assume" => assume(op),
                // A pending statepoint goes out as a plain call, with its deopt state.
                "gc.call" => _ = place::calls::mark(program, op)?,
                "gc.deopt_state" => states.push(op),
                _ => {}
            }
        }
        states.into_iter().for_each(Op::erase);
    }
    Ok(())
}

/// The conversion leaves an alloca as it is, whatever it is of.
fn retype_slot(alloca: Op) {
    if alloca.inherent("elem_type").and_then(Attribute::as_type).is_some_and(|ty| ty.is_gc_ref()) {
        alloca.set_attribute("elem_type", alloca.context().pointer_type(1).to_attribute());
    }
}

/// The conversion would give a private function external linkage.
fn keep_private(function: Op) {
    let visibility = function.inherent("sym_visibility").and_then(Attribute::as_str);
    if function.is("func.func")
        && visibility.is_some_and(|visibility| visibility != "public")
        && body_of(function).is_some()
        && function.attribute("llvm.linkage").is_none()
    {
        let internal = function.context().parse_attribute("#llvm.linkage<internal>");
        function.set_attribute("llvm.linkage", internal);
    }
}

fn assume(op: Op) {
    Builder::before(op).create(NewOp {
        operands: &[op.operand(0)],
        attributes: &[("op_bundle_sizes", op.context().i32_array(&[]))],
        ..NewOp::named("llvm.intr.assume")
    });
    op.erase();
}
