//! Lowers the ops on references, objects, global roots and small integers.

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Builder, Op, Value},
};

use crate::model::{
    Access, Build, Cast, Equality, Kind, LENGTH_OFFSET, Meaning,
    Operator::{Or, ShiftLeft, ShiftRight, Subtract},
    Program, Sign, attr,
};

/// Replaces `op`, whose types are LLVM's by now.
pub fn lower<'c>(program: &Program<'c>, op: Op<'c>) {
    let builder = Builder::before(op);
    // The collector writes a root behind the optimiser's back, even if nothing else can name it.
    let root = || builder.address_of(op.inherent(attr::GLOBAL).expect("it is verified"));
    // An optimiser may merge these across a safepoint: no collection changes a distance, a small
    // integer, or the low bit of a reference.
    let word = |at| builder.llvm(Kind::ToInteger, &[op.operand(at)], op.context().integer_type(64));
    let Some(ty) = op.results().next().map(Value::ty) else {
        match op.kind() {
            Kind::HeapStore => builder.store(op.operand(0), address(program, op), Access::Plain),
            Kind::StoreGlobal => builder.store(op.operand(0), root(), Access::Volatile),
            // Without a use, LLVM would drop the relocates, and the root.
            Kind::KeepAlive => op.operands().for_each(|value| builder.opaque_use(value)),
            _ => return,
        }
        return op.erase();
    };
    let result = match op.kind() {
        Kind::Null => builder.null(ty),
        _ if let Some(test) = Equality::of(op) => test.build(builder),
        Kind::Cast(Cast::Bits) => op.operand(0),
        // Without the rewrite, these are left for LLVM's to answer.
        Kind::PointerBase => builder.intrinsic(Kind::BaseQuery, &[op.operand(0)], ty),
        Kind::PointerOffset => builder.intrinsic(Kind::PointerOffset, &[op.operand(0)], ty),
        Kind::Distance => {
            let [base, derived] = [0, 1].map(word);
            builder.llvm(Kind::Binary(Subtract), &[derived, base], ty)
        }
        Kind::LayoutAddress => builder
            .address_of(program.descriptor(op.inherent(attr::LAYOUT).expect("it is verified"))),
        Kind::Offset => address(program, op),
        Kind::HeapLoad => builder.load(address(program, op), ty, Access::Plain),
        Kind::Length => {
            builder.load(builder.fixed_offset(op.operand(0), LENGTH_OFFSET), ty, Access::Plain)
        }
        Kind::LoadGlobal => builder.load(root(), ty, Access::Volatile),
        Kind::Tag => {
            let odd = builder.arithmetic(Or, builder.arithmetic(ShiftLeft, op.operand(0), 1), 1);
            builder.llvm(Kind::Cast(Cast::FromInteger), &[odd], ty)
        }
        Kind::Untag => builder.arithmetic(ShiftRight(Sign::Signed), word(0), 1),
        Kind::IsInteger => builder.llvm(Kind::Truncate, &[word(0)], ty),
        Kind::Address | Kind::FromAddress => builder.address_cast(op.operand(0), ty),
        _ => return,
    };
    op.replace_with([result]);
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
