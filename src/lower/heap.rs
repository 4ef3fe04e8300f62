//! Lowers the ops on references, objects, global roots and tagged values.

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Builder, Op, Type, Value},
};

use crate::{
    edit::inline,
    model::{
        Access, Build, Cast, Class, DATA_OFFSET, Dialect, Equality, Function, Kind, LENGTH_OFFSET,
        Meaning,
        Operator::{And, Or, ShiftLeft, ShiftRight, Subtract},
        Predicate, Program, Sign, Tagging, ancestor_offset, attr, lineage_of, symbol_in,
    },
};

/// Replaces each `gc.is_instance` with a function of `code`.
pub fn inline_type_tests<'c>(program: &Program<'c>, function: &Function<'c>, code: Op<'c>) {
    let tests = Vec::from_iter(function.op.children().filter(|op| op.kind() == Kind::IsInstance));
    for &test in tests.iter().rev() {
        let (builder, class) = (Builder::before(test), class_of(program, test));
        let mut arguments = vec![test.operand(0), descriptor(builder, class)];
        if !class.is_final {
            let depth = class.ancestors.len();
            arguments.push(builder.constant(32, lineage_of(depth).into()));
            arguments.push(builder.constant(64, ancestor_offset(depth)));
        }
        let callee = symbol_in(code, if class.is_final { "is_exactly" } else { "is_instance" });
        test.replace_with(inline(callee, test, &arguments, function.entry(), drop));
    }
}

/// Replaces `op`, whose types are LLVM's by now.
pub fn lower<'c>(program: &Program<'c>, function: &Function<'c>, op: Op<'c>) {
    let builder = Builder::before(op);
    // The collector writes a root behind the optimiser's back, even if nothing else can name it.
    let root = || builder.address_of(op.inherent(attr::GLOBAL).expect("it is verified"));
    // An optimiser may merge these across a safepoint: no collection changes a distance, a small
    // integer, or the low bit of a reference.
    let word = |at| builder.llvm(Kind::ToInteger, &[op.operand(at)], op.context().integer_type(64));
    let Some(ty) = op.results().next().map(Value::ty) else {
        match op.kind() {
            Kind::HeapStore => {
                builder.store(op.operand(0), address(program, op), access_to(op.operand(0).ty()))
            }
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
        Kind::LayoutAddress => descriptor(builder, class_of(program, op)),
        Kind::LayoutData => {
            let header = builder.load(op.operand(0), op.context().pointer_type(0), Access::Plain);
            let slot = builder.offset(header, builder.constant(64, DATA_OFFSET), 1);
            builder.load(slot, ty, Access::Invariant)
        }
        Kind::Constant => {
            let constant = builder.address_of(op.inherent(attr::CONSTANT).expect("it is verified"));
            builder.llvm(Kind::Cast(Cast::AddressSpace), &[constant], ty)
        }
        Kind::Offset => address(program, op),
        Kind::HeapLoad => builder.load(address(program, op), ty, access_to(ty)),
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
        Kind::Pack | Kind::Unpack => tagged(op, function.strategy.tagging),
        Kind::Address | Kind::FromAddress => builder.address_cast(op.operand(0), ty),
        _ => return,
    };
    op.replace_with([result]);
}

fn class_of<'a, 'c>(program: &'a Program<'c>, op: Op<'c>) -> &'a Class<'c> {
    program.class(op.inherent(attr::LAYOUT).expect("it is verified"))
}

fn descriptor<'c>(builder: Builder<'c>, class: &Class<'c>) -> Value<'c> {
    builder.fixed_offset(builder.address_of(class.symbol), class.start() as u32)
}

/// An object is aligned to a word, which is too little for a vector.
fn access_to(ty: Type) -> Access {
    if ty.members().is_empty() { Access::Plain } else { Access::Unaligned }
}

/// What a `gc.pack` or a `gc.unpack` gives. No number ever becomes a reference.
fn tagged(op: Op<'_>, Tagging { number_bits, tag_bits }: Tagging) -> Value<'_> {
    let (builder, operand, ty) = (Builder::before(op), op.operand(0), op.result().ty());
    let bits = match op.kind() {
        Kind::Pack => operand,
        _ => builder.llvm(Kind::ToInteger, &[operand], op.context().integer_type(64)),
    };
    let sides = [builder.arithmetic(And, bits, number_bits), builder.constant(64, 0)];
    let is_number = builder.compare(Dialect::Llvm, Predicate::Unequal, sides);
    let tag = builder.arithmetic(And, bits, tag_bits);
    let (number, reference) = match op.kind() {
        Kind::Pack => {
            let object = op.operands().nth(1).unwrap_or_else(|| builder.null(ty));
            let number = builder.llvm(Kind::Cast(Cast::FromInteger), &[bits], ty);
            (number, builder.offset(object, tag, 1))
        }
        _ if ty.is_gc_operand() => {
            let back = builder.llvm(Kind::Binary(Subtract), &[sides[1], tag], tag.ty());
            (builder.null(ty), builder.offset(operand, back, 1))
        }
        _ => (bits, tag),
    };
    builder.llvm(Kind::Select, &[is_number, number, reference], ty)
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
