//! Lowers the ops on small integers, and address casts.

use gc_mlir_dialects::ir::{Builder, Op, Value};

use crate::ir::{ADDRESS_CAST, BuildLlvm};

pub fn tag(op: Op<'_>) -> Value<'_> {
    let builder = Builder::before(op);
    let even = builder.arithmetic("llvm.shl", op.operand(0), 1);
    builder.value("llvm.inttoptr", &[builder.arithmetic("llvm.or", even, 1)], op.result().ty())
}

pub fn untag(op: Op<'_>) -> Value<'_> {
    Builder::before(op).arithmetic("llvm.ashr", word(op), 1)
}

pub fn is_integer(op: Op<'_>) -> Value<'_> {
    Builder::before(op).value("llvm.trunc", &[word(op)], op.result().ty())
}

/// An optimiser may merge these across a safepoint: no collection changes a small integer, or the
/// low bit of a reference.
fn word(op: Op<'_>) -> Value<'_> {
    Builder::before(op).value("llvm.ptrtoint", &[op.operand(0)], op.context().integer_type(64))
}

/// It costs no instruction, but its side effect keeps it on its own side of every safepoint.
pub fn address_cast(op: Op<'_>) -> Value<'_> {
    let context = op.context();
    let [code, constraints] = ADDRESS_CAST.map(|(name, text)| (name, context.string(text)));
    let attributes = [code, constraints, ("has_side_effects", context.unit())];
    let (operands, ty) = ([op.operand(0)], op.result().ty());
    Builder::before(op).value_with("llvm.inline_asm", &operands, &attributes, ty)
}
