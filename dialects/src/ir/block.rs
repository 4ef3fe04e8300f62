//! Blocks and regions.

use std::{iter, ptr};

use super::{Location, Op, Type, Value};

handle! {
    /// A list of ops with arguments.
    Block(MlirBlock)
}

handle! {
    /// A list of blocks inside an op.
    Region(MlirRegion)
}

impl<'c> Block<'c> {
    /// The block's arguments.
    #[inline]
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'c>> + Clone {
        (0..mlir!(mlirBlockGetNumArguments(self.raw)))
            .map(move |index| Value::new(mlir!(mlirBlockGetArgument(self.raw, index))))
    }

    /// Appends an argument.
    pub fn add_argument(self, ty: Type<'c>, location: Location<'c>) -> Value<'c> {
        Value::new(mlir!(mlirBlockAddArgument(self.raw, ty.raw, location.raw)))
    }

    /// The block's ops. The one just returned may be moved or erased.
    #[inline]
    pub fn ops(self) -> impl Iterator<Item = Op<'c>> {
        let first = Op::nullable(mlir!(mlirBlockGetFirstOperation(self.raw)));
        iter::successors(first, |op| op.next())
    }

    /// The last op, if it is or may be a terminator.
    #[inline]
    pub fn terminator(self) -> Option<Op<'c>> {
        // An unregistered op is not known to be one.
        Op::nullable(mlir!(mlirBlockGetTerminator(self.raw))).or_else(|| self.ops().last())
    }

    /// Whether any edge leads here.
    pub fn has_predecessors(self) -> bool {
        mlir!(gcFewEdgesInto(self.raw)) > 0
    }

    /// Whether exactly one edge leads here.
    pub fn has_one_predecessor(self) -> bool {
        mlir!(gcFewEdgesInto(self.raw)) == 1
    }

    /// The region that holds this block. Panics for an erased one.
    #[inline]
    pub fn region(self) -> Region<'c> {
        Region::new(mlir!(mlirBlockGetParentRegion(self.raw)))
    }

    /// The block after this one in its region.
    #[inline]
    pub fn next(self) -> Option<Block<'c>> {
        self.region();
        Self::nullable(mlir!(mlirBlockGetNextInRegion(self.raw)))
    }

    /// The op whose region holds this block.
    pub fn parent(self) -> Op<'c> {
        Op::new(mlir!(mlirBlockGetParentOperation(self.raw)))
    }

    /// Adds an empty block after this one.
    pub fn insert_block_after(self) -> Block<'c> {
        let block = mlir!(mlirBlockCreate(0, ptr::null(), ptr::null()));
        mlir!(mlirRegionInsertOwnedBlockAfter(self.region().raw, self.raw, block));
        Self::new(block)
    }
}

impl<'c> Region<'c> {
    /// The first block, unless the region is empty.
    pub fn entry(self) -> Option<Block<'c>> {
        Block::nullable(mlir!(mlirRegionGetFirstBlock(self.raw)))
    }

    /// The region's blocks, the entry first.
    pub fn blocks(self) -> impl Iterator<Item = Block<'c>> {
        iter::successors(self.entry(), |block| block.next())
    }

    /// Copies the blocks, which must use no value from outside, in front of `block`.
    pub fn clone_before(self, block: Block<'c>) {
        block.region();
        mlir!(gcCloneRegionBefore(self.raw, block.raw));
    }
}
