//! Creating ops.

use std::ptr;

use smallvec::SmallVec;

use super::{Attribute, Block, Context, Location, Op, Type, Value};
use crate::ffi::{self, MlirOperation, string_ref};

/// An op to create. Write the fields that matter, then `..NewOp::named("dialect.op")`.
#[derive(Clone, Copy)]
pub struct NewOp<'a, 'c> {
    /// The op's name.
    pub name: &'a str,
    /// Its operands.
    pub operands: &'a [Value<'c>],
    /// The types of its results.
    pub results: &'a [Type<'c>],
    /// Its attributes, inherent or not.
    pub attributes: &'a [(&'a str, Attribute<'c>)],
    /// The blocks that it branches to.
    pub successors: &'a [Block<'c>],
    /// How many regions it has. Each starts with one empty block.
    pub regions: usize,
}

impl<'a> NewOp<'a, '_> {
    /// An op with nothing but a name.
    pub fn named(name: &'a str) -> Self {
        Self { name, operands: &[], results: &[], attributes: &[], successors: &[], regions: 0 }
    }
}

/// A position at which ops are inserted in order, and the location that they get.
#[derive(Clone, Copy)]
pub struct Builder<'c> {
    block: Block<'c>,
    next: Option<Op<'c>>,
    pub(crate) location: Location<'c>,
}

impl<'c> Builder<'c> {
    /// Inserts in front of `op`, with its location.
    pub fn before(op: Op<'c>) -> Self {
        Self { next: Some(op), ..Self::at_end(op.block(), op.location()) }
    }

    /// Inserts behind `op`, with its location.
    pub fn after(op: Op<'c>) -> Self {
        Self { next: op.next(), ..Self::at_end(op.block(), op.location()) }
    }

    /// Inserts ahead of the ops of `block`.
    pub fn at_start(block: Block<'c>, location: Location<'c>) -> Self {
        Self { next: block.ops().next(), ..Self::at_end(block, location) }
    }

    /// Appends to `block`.
    pub fn at_end(block: Block<'c>, location: Location<'c>) -> Self {
        Self { block, next: None, location }
    }

    /// The same position with another location.
    pub fn located(self, location: Location<'c>) -> Self {
        Self { location, ..self }
    }

    /// The block of the new ops.
    pub fn block(self) -> Block<'c> {
        self.block
    }

    /// The context of the new ops.
    pub fn context(self) -> Context<'c> {
        self.location.context()
    }

    pub(crate) fn insert(self, op: MlirOperation) -> Op<'c> {
        let end = MlirOperation { ptr: ptr::null_mut() };
        let (block, next) = self.next.map_or((self.block, end), |next| (next.block(), next.raw));
        let op = Op::new(op);
        mlir!(mlirBlockInsertOwnedOperationBefore(block.raw, next, op.raw));
        op
    }

    /// Inserts a copy of `op`, which keeps its own location.
    pub fn clone_op(self, op: Op<'c>) -> Op<'c> {
        self.insert(mlir!(mlirOperationClone(op.whole())))
    }

    /// Inserts a new op.
    pub fn create(self, new: NewOp<'_, 'c>) -> Op<'c> {
        let context = self.context();
        let attributes: SmallVec<[_; 8]> = (new.attributes.iter())
            .map(|(name, value)| mlir!(mlirNamedAttributeGet(context.name(name).raw, value.raw)))
            .collect();
        // SAFETY: handles are transparent, and each list is copied from a slice of its length.
        let op = unsafe {
            let state = &mut ffi::mlirOperationStateGet(string_ref(new.name), self.location.raw);
            macro_rules! add {
                ($function:ident, $list:expr) => {
                    if !$list.is_empty() {
                        ffi::$function(state, $list.len() as isize, $list.as_ptr().cast());
                    }
                };
            }
            add!(mlirOperationStateAddOperands, new.operands);
            add!(mlirOperationStateAddResults, new.results);
            add!(mlirOperationStateAddAttributes, attributes);
            add!(mlirOperationStateAddSuccessors, new.successors);
            for _ in 0..new.regions {
                let region = ffi::mlirRegionCreate();
                let block = ffi::mlirBlockCreate(0, ptr::null(), ptr::null());
                ffi::mlirRegionAppendOwnedBlock(region, block);
                ffi::mlirOperationStateAddOwnedRegions(state, 1, &region);
            }
            ffi::mlirOperationCreate(state)
        };
        self.insert(op)
    }

    /// Inserts an op that has no result.
    pub fn effect(
        self,
        name: &str,
        operands: &[Value<'c>],
        attributes: &[(&str, Attribute<'c>)],
    ) -> Op<'c> {
        self.create(NewOp { operands, attributes, ..NewOp::named(name) })
    }

    /// Inserts an op that has one result and no attributes, and returns the result.
    pub fn value(self, name: &str, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.value_with(name, operands, &[], ty)
    }

    /// Inserts an op that has one result, and returns the result.
    pub fn value_with(
        self,
        name: &str,
        operands: &[Value<'c>],
        attributes: &[(&str, Attribute<'c>)],
        ty: Type<'c>,
    ) -> Value<'c> {
        let new = NewOp { operands, attributes, results: &[ty], ..NewOp::named(name) };
        self.create(new).result()
    }
}
