//! Ops.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Attribute, Block, Context, Location, Name, Region, Value, attribute::entry};
use crate::ffi::string_ref;

handle! {
    /// An operation.
    Op(MlirOperation)
}

impl<'c> Op<'c> {
    /// The op of a module. To erase from it, use an [`Edit`](super::Edit), which frees that again.
    pub fn of_module(module: &'c melior::ir::Module) -> Self {
        Self::new(mlir!(mlirModuleGetOperation(module.to_raw())))
    }

    /// The op's name, such as `gc.poll`.
    #[inline]
    pub fn name(self) -> Name<'c> {
        Name::new(mlir!(mlirOperationGetName(self.raw)))
    }

    /// A number that stands for the op's definition in every context, or 0 if it has none.
    #[inline]
    pub fn definition(self) -> usize {
        mlir!(mlirOperationGetTypeID(self.raw)).ptr.addr()
    }

    /// Whether the op has this name.
    #[inline]
    pub fn is(self, name: &str) -> bool {
        self.name().as_bytes() == name.as_bytes()
    }

    /// The op's context.
    #[inline]
    pub fn context(self) -> Context<'c> {
        // MLIR would ask the location, which is seldom in the cache.
        Context::new(mlir!(mlirIdentifierGetContext(self.name().raw)))
    }

    /// Where the op comes from.
    #[inline]
    pub fn location(self) -> Location<'c> {
        Location::new(mlir!(mlirOperationGetLocation(self.raw)))
    }

    /// Changes where the op comes from.
    pub fn set_location(self, location: Location<'c>) {
        mlir!(mlirOperationSetLocation(self.raw, location.raw));
    }

    /// The block that holds the op. Panics for an outermost op.
    #[inline]
    pub fn block(self) -> Block<'c> {
        Block::new(mlir!(mlirOperationGetBlock(self.raw)))
    }

    /// The op after this one in its block.
    #[inline]
    pub fn next(self) -> Option<Op<'c>> {
        Self::nullable(mlir!(gcOpNext(self.raw)))
    }

    /// Whether `outer` holds the op, at any depth. It holds none that has been erased.
    pub fn is_inside(self, outer: Op<'c>) -> bool {
        let parent = |op: &Self| Self::nullable(mlir!(mlirOperationGetParentOperation(op.raw)));
        std::iter::successors(parent(&self), parent).any(|op| op == outer)
    }

    /// The number of operands.
    #[inline]
    pub fn operand_count(self) -> usize {
        mlir!(mlirOperationGetNumOperands(self.raw)) as usize
    }

    /// The operands at `positions`. Panics past the last one.
    #[inline]
    pub fn operands_at(
        self,
        positions: Range<usize>,
    ) -> impl ExactSizeIterator<Item = Value<'c>> + DoubleEndedIterator + Clone {
        assert!(positions.end <= self.operand_count());
        positions
            .map(move |index| Value::new(mlir!(mlirOperationGetOperand(self.raw, index as isize))))
    }

    /// All operands.
    #[inline]
    pub fn operands(self) -> impl ExactSizeIterator<Item = Value<'c>> + Clone {
        self.operands_at(0..self.operand_count())
    }

    /// One operand. Panics past the last one.
    #[inline]
    pub fn operand(self, position: usize) -> Value<'c> {
        assert!(position < self.operand_count());
        Value::new(mlir!(mlirOperationGetOperand(self.raw, position as isize)))
    }

    /// Replaces one operand. Panics past the last one.
    pub fn set_operand(self, position: usize, value: Value<'c>) {
        assert!(position < self.operand_count());
        mlir!(mlirOperationSetOperand(self.raw, position as isize, value.raw));
    }

    /// All results.
    #[inline]
    pub fn results(self) -> impl ExactSizeIterator<Item = Value<'c>> + Clone {
        (0..mlir!(mlirOperationGetNumResults(self.raw)))
            .map(move |index| Value::new(mlir!(mlirOperationGetResult(self.raw, index))))
    }

    /// The first result. Panics if there is none.
    #[inline]
    pub fn result(self) -> Value<'c> {
        self.results().next().expect("the op has a result")
    }

    /// The op's regions.
    #[inline]
    pub fn regions(self) -> impl ExactSizeIterator<Item = Region<'c>> + DoubleEndedIterator {
        (0..mlir!(mlirOperationGetNumRegions(self.raw)))
            .map(move |index| Region::new(mlir!(mlirOperationGetRegion(self.raw, index))))
    }

    /// Whether the op has a region.
    #[inline]
    pub fn has_regions(self) -> bool {
        self.regions().len() > 0
    }

    /// The ops directly inside this one.
    pub fn children(self) -> impl Iterator<Item = Op<'c>> {
        self.regions().flat_map(Region::blocks).flat_map(Block::ops)
    }

    /// Every op inside this one, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Op<'c>> {
        // The next op of each block that is still to be walked, the nearest last.
        let mut open: SmallVec<[Self; 16]> = SmallVec::new();
        let enter = |op: Self, open: &mut SmallVec<[Self; 16]>| {
            let start = open.len();
            open.extend(op.regions().flat_map(Region::blocks).filter_map(|it| it.ops().next()));
            open[start..].reverse();
        };
        enter(self, &mut open);
        std::iter::from_fn(move || {
            let op = open.pop()?;
            if let Some(next) = op.next() {
                open.push(next);
            }
            if op.has_regions() {
                enter(op, &mut open);
            }
            Some(op)
        })
    }

    /// The blocks that the op may branch to.
    #[inline]
    pub fn successors(self) -> impl ExactSizeIterator<Item = Block<'c>> {
        (0..mlir!(mlirOperationGetNumSuccessors(self.raw)))
            .map(move |index| Block::new(mlir!(mlirOperationGetSuccessor(self.raw, index))))
    }

    /// One successor. Panics past the last one.
    pub fn successor(self, position: usize) -> Block<'c> {
        assert!(position < self.successors().len());
        Block::new(mlir!(mlirOperationGetSuccessor(self.raw, position as isize)))
    }

    /// Replaces one successor. Panics past the last one.
    pub fn set_successor(self, position: usize, block: Block<'c>) {
        assert!(position < self.successors().len());
        mlir!(mlirOperationSetSuccessor(self.raw, position as isize, block.raw));
    }

    /// An attribute, inherent or not.
    #[inline]
    pub fn attribute(self, name: &str) -> Option<Attribute<'c>> {
        // No inherent name has a dialect in front, and to search those is slow.
        let (op, text) = (self.raw, string_ref(name));
        Attribute::nullable(match name.starts_with("gc.") {
            true => mlir!(mlirOperationGetDiscardableAttributeByName(op, text)),
            false => mlir!(mlirOperationGetAttributeByName(op, text)),
        })
    }

    /// An attribute that the op's own definition declares.
    #[inline]
    pub fn inherent(self, name: &str) -> Option<Attribute<'c>> {
        Attribute::nullable(mlir!(gcInherentAttribute(self.raw, string_ref(name))))
    }

    /// The attributes that the op's own definition does not declare.
    pub fn discardable_attributes(self) -> impl Iterator<Item = (Name<'c>, Attribute<'c>)> {
        (0..mlir!(mlirOperationGetNumDiscardableAttributes(self.raw)))
            .map(move |index| entry(mlir!(mlirOperationGetDiscardableAttribute(self.raw, index))))
    }

    /// All that the op's own definition lets it say. This is slow.
    pub fn properties(self) -> impl Iterator<Item = (Name<'c>, Attribute<'c>)> {
        Attribute::nullable(mlir!(gcProperties(self.raw))).into_iter().flat_map(Attribute::entries)
    }

    /// Takes its [`Self::properties`] from a dictionary. If one is wrong, that is reported.
    pub fn set_properties(self, dictionary: Attribute<'c>) -> bool {
        mlir!(gcSetProperties(self.raw, dictionary.raw))
    }

    /// Each symbol that an attribute of it or of an op inside it names. This is slow.
    pub fn symbols_mentioned(self) -> Vec<Attribute<'c>> {
        let found =
            crate::ffi::gather(|visit, all| mlir!(gcSymbolsMentioned(self.whole(), visit, all)));
        found.1.into_iter().map(Attribute::new).collect()
    }

    /// Runs the op's own verifier, which reports what is wrong.
    pub fn verify(self) -> bool {
        mlir!(mlirOperationVerify(self.whole()))
    }

    /// Sets an attribute, inherent or not.
    pub fn set_attribute(self, name: &str, value: Attribute<'c>) {
        mlir!(mlirOperationSetAttributeByName(self.raw, string_ref(name), value.raw));
    }

    /// Removes an attribute, if it is there.
    pub fn remove_attribute(self, name: &str) {
        mlir!(mlirOperationRemoveAttributeByName(self.raw, string_ref(name)));
    }

    /// A reference to the symbol that the op defines.
    pub fn symbol(self) -> Option<Attribute<'c>> {
        Attribute::nullable(mlir!(gcSymbolNamed(self.attribute("sym_name")?.raw)))
    }

    /// Moves the op in front of `other`.
    pub fn move_before(self, other: Op<'c>) {
        mlir!(mlirOperationMoveBefore(self.placed(), other.placed()));
    }

    /// Moves this op and all after it to a new block, which comes next in the region.
    pub fn split_block(self) -> Block<'c> {
        self.block().region();
        Block::new(mlir!(gcSplitBlockAt(self.raw)))
    }
}
