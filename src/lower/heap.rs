//! Lowers the ops on references, objects and global roots.

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Builder, NewOp, Op, Value},
};

use super::{call::intrinsic, tagged};
use crate::{
    ir::{BuildLlvm, Equality, null_reference},
    program::{Program, layout::LENGTH_OFFSET},
};

/// Replaces `op`, whose types are LLVM's by now.
pub fn lower<'c>(program: &Program<'c>, op: Op<'c>) {
    let (builder, context) = (Builder::before(op), op.context());
    let result_type = || op.result().ty();
    let symbol = |name| builder.address_of(op.inherent(name).expect("it is verified"));

    // Without the rewrite, these are left for LLVM's to answer.
    let query = |name| intrinsic(builder, name, &[op.operand(0)], result_type());
    // The collector writes a root behind the optimiser's back, even if nothing else can name it.
    let volatile = [("volatile_", context.unit())];

    let result = match op.name().as_str() {
        "gc.null" => Some(null_reference(builder, result_type())),
        "gc.is_null" | "gc.equal" => Equality::of(op).map(|test| test.build(builder)),
        "gc.bitcast" => Some(op.operand(0)),
        "gc.pointer_base" => Some(query("llvm.experimental.gc.get.pointer.base")),
        "gc.pointer_offset" => Some(query("llvm.experimental.gc.get.pointer.offset")),
        "gc.distance" => {
            let [base, derived] =
                [0, 1].map(|at| builder.value("llvm.ptrtoint", &[op.operand(at)], result_type()));
            Some(builder.value("llvm.sub", &[derived, base], result_type()))
        }
        "gc.layout_address" => Some(symbol("layout")),
        "gc.derive" => Some(address(program, op)),
        "gc.load" => Some(builder.value("llvm.load", &[address(program, op)], result_type())),
        "gc.length" => {
            let slot = builder.fixed_offset(op.operand(0), LENGTH_OFFSET);
            Some(builder.value("llvm.load", &[slot], result_type()))
        }
        "gc.load_global" => {
            Some(builder.value_with("llvm.load", &[symbol("global")], &volatile, result_type()))
        }
        "gc.store" => {
            builder.store(op.operand(0), address(program, op), &[]);
            None
        }
        "gc.store_global" => {
            builder.store(op.operand(0), symbol("global"), &volatile);
            None
        }
        "gc.keep_alive" => {
            op.operands().for_each(|value| keep_alive(builder, value));
            None
        }
        "gc.tag" => Some(tagged::tag(op)),
        "gc.untag" => Some(tagged::untag(op)),
        "gc.is_integer" => Some(tagged::is_integer(op)),
        "gc.address" | "gc.from_address" => Some(tagged::address_cast(op)),
        _ => return,
    };
    op.replace_with(result);
}

fn address<'c>(program: &Program<'c>, op: Op<'c>) -> Value<'c> {
    let (builder, Place { object, path }) = (Builder::before(op), Place::of(op));
    match path {
        Path::Here => object,
        Path::Bytes(count) => builder.offset(object, count, 1),
        Path::Field(layout, field) => {
            builder.fixed_offset(object, program.layout(layout).fields[field].0)
        }
        Path::Element(layout, index) => {
            let layout = program.layout(layout);
            let first = builder.fixed_offset(object, layout.fixed_size);
            builder.offset(first, index, layout.element_size())
        }
    }
}

/// A use that costs no instruction. Without one, LLVM would drop the relocates, and the root.
fn keep_alive<'c>(builder: Builder<'c>, value: Value<'c>) {
    let context = builder.context();
    builder.create(NewOp {
        operands: &[value],
        attributes: &[
            ("asm_string", context.string("")),
            ("constraints", context.string("r")),
            ("has_side_effects", context.unit()),
        ],
        ..NewOp::named("llvm.inline_asm")
    });
}
