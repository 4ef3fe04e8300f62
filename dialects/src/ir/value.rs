//! SSA values.

use std::{iter, marker::PhantomData};

use super::{Block, Location, Op, Type};
use crate::ffi::{MlirAsmState, capture, lossy};

handle! {
    /// The result of an op, or the argument of a block.
    Value(MlirValue)
}

impl<'c> Value<'c> {
    /// The value's type.
    #[inline]
    pub fn ty(self) -> Type<'c> {
        Type::new(mlir!(mlirValueGetType(self.raw)))
    }

    /// Where the value is defined.
    pub fn location(self) -> Location<'c> {
        Location::new(mlir!(mlirValueGetLocation(self.raw)))
    }

    /// The op that defines the value, unless it is a block argument.
    #[inline]
    pub fn defining_op(self) -> Option<Op<'c>> {
        mlir!(mlirValueIsAOpResult(self.raw))
            .then(|| Op::new(mlir!(mlirOpResultGetOwner(self.raw))))
    }

    /// The block that has the value as an argument.
    #[inline]
    pub fn defining_block(self) -> Option<Block<'c>> {
        mlir!(mlirValueIsABlockArgument(self.raw))
            .then(|| Block::new(mlir!(mlirBlockArgumentGetOwner(self.raw))))
    }

    /// Whether any op uses the value.
    #[inline]
    pub fn is_used(self) -> bool {
        !mlir!(mlirValueGetFirstUse(self.raw)).ptr.is_null()
    }

    /// Each op that uses the value, with the operand's position. Collect them before editing any.
    pub fn uses(self) -> impl Iterator<Item = (Op<'c>, usize)> {
        let mut next = mlir!(mlirValueGetFirstUse(self.raw));
        iter::from_fn(move || {
            let operand = (!next.ptr.is_null()).then_some(next)?;
            next = mlir!(mlirOpOperandGetNextUse(operand));
            let position = mlir!(mlirOpOperandGetOperandNumber(operand)) as usize;
            Some((Op::new(mlir!(mlirOpOperandGetOwner(operand))), position))
        })
    }

    /// Makes every user take `replacement` instead.
    pub fn replace_with(self, replacement: Value<'c>) {
        mlir!(mlirValueReplaceAllUsesOfWith(self.raw, replacement.raw));
    }
}

/// The names that the printer gives the values of one function.
pub struct ValueNames<'c>(MlirAsmState, PhantomData<Op<'c>>);

impl<'c> ValueNames<'c> {
    /// Numbers the values in `function`, which must be valid and must not change meanwhile.
    pub fn inside(function: Op<'c>) -> Self {
        let flags = mlir!(mlirOpPrintingFlagsCreate());
        mlir!(mlirOpPrintingFlagsAssumeVerified(flags));
        let state = mlir!(mlirAsmStateCreateForOperation(function.raw, flags));
        mlir!(mlirOpPrintingFlagsDestroy(flags));
        Self(state, PhantomData)
    }

    /// A name such as `%arg0`.
    #[inline]
    pub fn of(&self, value: Value<'c>) -> String {
        let print = |write, data| mlir!(mlirValuePrintAsOperand(value.raw, self.0, write, data));
        lossy(&capture(print).1)
    }
}

impl Drop for ValueNames<'_> {
    fn drop(&mut self) {
        mlir!(mlirAsmStateDestroy(self.0));
    }
}
