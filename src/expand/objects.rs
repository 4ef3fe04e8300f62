//! Takes `gc.new` apart into an allocation and stores, and an access of a struct that holds
//! references into one of each part. Barriers and roots then see one reference at a time.

use gc_mlir_dialects::{
    gc::{New, Place},
    ir::{Builder, Op, Type, Value},
};

use crate::model::{Build, Function, Kind, LaneMove, Meaning, Program, Shape, attr};

/// Runs behind placement, so that no poll comes between an allocation and its stores.
pub fn split_objects(program: &Program) {
    if program.has_layouts() {
        program.map_functions(|function| split(program, function));
    }
}

fn split<'c>(program: &Program<'c>, function: &Function<'c>) {
    let is_compound = |ty: Type<'c>| !ty.is_gc_operand() && function.strategy.holds_reference(ty);
    let is_due = |op: &Op<'c>| match op.kind() {
        Kind::Alloc => New::of(*op).is_some(),
        Kind::HeapLoad => is_compound(op.result().ty()),
        Kind::HeapStore => is_compound(op.operand(0).ty()),
        _ => false,
    };
    for op in Vec::from_iter(function.op.descendants().filter(is_due)) {
        let builder = Builder::before(op);
        let parts = |start| Parts { function, builder, start };
        if let Some(new) = New::of(op) {
            let name = op.inherent(attr::LAYOUT).expect("it is verified");
            let (layout, count) = (program.layout(name), new.values().len());
            let listed = || builder.constant(64, (count - layout.fields.len()) as i64);
            let length = layout.element.as_ref().map(|_| new.length().unwrap_or_else(listed));
            let object = builder.allocate(name, length, op.result().ty());
            for ((offset, _), value) in layout.members().zip(new.values()) {
                parts(object).store(value, offset);
            }
            op.replace_with([object]);
        } else if op.kind() == Kind::HeapLoad {
            op.replace_with([parts(builder.derive(Place::of(op))).load(op.result().ty(), 0)]);
        } else {
            parts(builder.derive(Place::of(op))).store(op.operand(0), 0);
            op.erase();
        }
    }
}

/// Accesses the memory from `start` on.
struct Parts<'a, 'c> {
    function: &'a Function<'c>,
    builder: Builder<'c>,
    start: Value<'c>,
}

impl<'c> Parts<'_, 'c> {
    /// The parts of a type with their offsets; none if it is accessed whole.
    fn of(&self, ty: Type<'c>) -> Vec<(u64, Type<'c>)> {
        match self.function.strategy.holds_reference(ty) {
            true => Shape::parts(self.function.data_layout, ty),
            false => Vec::new(),
        }
    }

    fn store(&self, value: Value<'c>, offset: u64) {
        let (builder, parts) = (self.builder, self.of(value.ty()));
        if parts.is_empty() {
            let place = [value, self.start, builder.constant(64, offset as i64)];
            builder.perform(Kind::HeapStore, &place);
        }
        for (index, (inside, ty)) in (0..).zip(parts) {
            let part = match value.ty().as_vector() {
                None => builder.extract(value, &[index], ty),
                Some(_) => {
                    let lane = [value, builder.constant(32, index)];
                    builder.llvm(Kind::Lanes(LaneMove::Extract), &lane, ty)
                }
            };
            self.store(part, offset + inside);
        }
    }

    fn load(&self, ty: Type<'c>, offset: u64) -> Value<'c> {
        let (builder, parts) = (self.builder, self.of(ty));
        if parts.is_empty() {
            let place = [self.start, builder.constant(64, offset as i64)];
            return builder.gc(Kind::HeapLoad, &place, ty);
        }
        (0..).zip(parts).fold(builder.null(ty), |whole, (index, (inside, part))| {
            let part = self.load(part, offset + inside);
            match ty.as_vector() {
                None => builder.insert_into(whole, &[index], part),
                Some(_) => {
                    let lane = [whole, part, builder.constant(32, index)];
                    builder.llvm(Kind::Lanes(LaneMove::Insert), &lane, ty)
                }
            }
        })
    }
}
