//! Finds the small allocations that can share one test of the buffer, since no safepoint parts them.

use gc_mlir_dialects::ir::{Builder, Op, Value};
use hashbrown::HashMap;

use crate::model::{
    Build, Collects, Function, Hook, Kind, Meaning, Object, Operator, Program, target::WORD,
};

/// Each bundled collector has room for so many bytes in one buffer.
const LARGEST_GROUP: i64 = 512;

#[derive(Default)]
pub struct Neighbours<'c> {
    /// The bytes that the first of a group allocates for all.
    totals: HashMap<Op<'c>, i64>,
    /// For each other one, the first, and how far behind its object it lies.
    places: HashMap<Op<'c>, (Op<'c>, i64)>,
}

impl<'c> Neighbours<'c> {
    pub fn of(program: &Program<'c>, function: &Function<'c>) -> Self {
        let (mut found, strategy) = (Self::default(), &function.strategy);
        if !strategy.is_bundled(Hook::Allocate) || !function.is_placed() {
            return found;
        }
        for block in function.body.blocks() {
            let mut group: Option<(Op, i64)> = None;
            for op in block.ops() {
                if op.kind() == Kind::Alloc && op.operand_count() == 0 {
                    let size = program.layout(Object::New(op).layout()).fixed_size;
                    let size = i64::from(size.next_multiple_of(strategy.alignment));
                    group = Some(match group.filter(|it| it.1 + size <= LARGEST_GROUP) {
                        Some((first, offset)) => {
                            found.places.insert(op, (first, offset));
                            found.totals.insert(first, offset + size);
                            (first, offset + size)
                        }
                        None => (op, size),
                    });
                } else if op.has_regions()
                    || op.kind().calls()
                    || program.collects(function, op) != Collects::Never
                {
                    group = None;
                }
            }
        }
        found
    }

    /// How many bytes an allocation asks for, if others share them.
    pub fn total(&self, allocation: Op<'c>) -> Option<i64> {
        self.totals.get(&allocation).copied()
    }

    /// Builds the object of an allocation, if an earlier one has made room for it.
    pub fn take_from_first(&self, allocation: Op<'c>) -> Option<Value<'c>> {
        let (&(first, offset), builder) =
            (self.places.get(&allocation)?, Builder::before(allocation));
        let start = builder.gc(Kind::Address, &[first.result()], first.context().integer_type(64));
        // Without the mask, a second rewrite would take it for a pointer into the first object.
        let address = builder.arithmetic(Operator::Add, start, offset);
        let address = builder.arithmetic(Operator::And, address, -i64::from(WORD));
        Some(builder.gc(Kind::FromAddress, &[address], allocation.result().ty()))
    }
}
