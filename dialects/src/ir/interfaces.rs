//! MLIR's op interfaces, through which passes understand dialects that they do not know.

use std::{marker::PhantomData, ops::Range, ptr};

use super::{Attribute, Context, Op, Region, Type, Value};
use crate::ffi::{self, GcOperandRange, MlirRegion, MlirValue, gather};

/// The promises of an `llvm.getelementptr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GepFlags(u32);

impl GepFlags {
    /// No promise.
    pub const NONE: Self = Self(0);
    /// `inbounds`
    pub const IN_BOUNDS: Self = Self(3);
    /// `inbounds|nuw`
    pub const IN_BOUNDS_FORWARD: Self = Self(7);
}

/// What a call calls.
#[derive(Clone, Copy, Debug)]
pub enum Callee<'c> {
    /// A reference to a symbol.
    Direct(Attribute<'c>),
    /// A function value or a code pointer.
    Indirect(Value<'c>),
}

/// The parts of a call.
pub struct Call<'c> {
    /// What is called.
    pub callee: Callee<'c>,
    /// The positions of the arguments among the op's operands.
    pub arguments: Range<usize>,
}

impl<'c> Op<'c> {
    /// Looks up the op's interfaces.
    pub fn traits(self) -> ffi::GcTraits {
        mlir!(gcOpTraits(self.raw))
    }

    /// The op as a call.
    pub fn as_call(self) -> Option<Call<'c>> {
        let mut symbol = Attribute::raw_or_null(None);
        let mut value = MlirValue { ptr: ptr::null() };
        // SAFETY: both pointers are to locals.
        let arguments = unsafe { ffi::gcCallParts(self.raw, &mut symbol, &mut value) }.into();
        let callee = match Attribute::nullable(symbol) {
            Some(symbol) => Callee::Direct(symbol),
            None => Callee::Indirect(Value::nullable(value)?),
        };
        Some(Call { callee, arguments })
    }

    /// The parameter and result types of a function.
    pub fn signature(self) -> Option<(Vec<Type<'c>>, Vec<Type<'c>>)> {
        let signature = || Type::new(mlir!(gcFunctionSignature(self.raw))).signature();
        self.traits().function.then(signature)?
    }

    /// The positions of the operands that become the last arguments of a successor, if the op has
    /// `BranchOpInterface`. A switch takes time in proportion to `successor`.
    pub fn forwarded_operands(self, successor: usize) -> Option<Range<usize>> {
        assert!(successor < self.successors().len());
        let mut range = GcOperandRange { start: 0, count: 0 };
        // SAFETY: the successor exists, and the pointer is to a local.
        unsafe { ffi::gcForwardedOperands(self.raw, successor, &mut range) }.then(|| range.into())
    }

    /// Passes more values to a successor, which moves all later operands. Panics if the op has no
    /// `BranchOpInterface`.
    pub fn forward_operands(self, successor: usize, values: &[Value<'c>]) {
        assert!(successor < self.successors().len());
        let start = values.as_ptr().cast();
        assert!(mlir!(gcForwardOperands(self.raw, successor, values.len(), start)));
    }

    /// Stops passing a value to one argument of a successor. Panics unless the op forwards them
    /// all.
    pub fn erase_forwarded_operand(self, successor: usize, argument: usize) {
        assert!(self.forwarded_operands(successor).is_some_and(|all| argument < all.len()));
        mlir!(gcEraseForwardedOperand(self.raw, successor, argument));
    }

    /// Where control may go from the region `from`, or else as it enters the op, if the op has
    /// `RegionBranchOpInterface`. None stands for out of the op.
    pub fn region_successors(self, from: Option<Region<'c>>) -> Option<Vec<Option<Region<'c>>>> {
        assert!(from.is_none_or(|from| from.entry().is_some_and(|entry| entry.parent() == self)));
        let from = from.map_or(MlirRegion { ptr: ptr::null_mut() }, |from| from.raw);
        let (says, all) =
            gather(|visit, data| mlir!(gcRegionSuccessors(self.whole(), from, visit, data)));
        says.then(|| all.into_iter().map(Region::nullable).collect())
    }

    /// The arguments and the results that `RegionBranchOpInterface` says an operand becomes.
    pub fn region_receivers(self, position: usize) -> Vec<Value<'c>> {
        let (op, _) = (self.placed(), self.operand(position));
        let ((), all) = gather(|visit, data| mlir!(gcRegionReceivers(op, position, visit, data)));
        all.into_iter().map(Value::new).collect()
    }

    /// Whether it is a load or a store that states only its alignment, its ordering and its type.
    pub fn is_bare_access(self) -> bool {
        mlir!(gcIsBareAccess(self.raw))
    }

    /// What an `llvm.getelementptr` promises.
    pub fn gep_flags(self) -> Option<GepFlags> {
        self.is("llvm.getelementptr").then(|| GepFlags(mlir!(gcGepFlags(self.raw))))
    }

    /// Changes what an `llvm.getelementptr` promises. Panics for another op.
    pub fn set_gep_flags(self, flags: GepFlags) {
        assert!(self.is("llvm.getelementptr"));
        mlir!(gcSetGepFlags(self.raw, flags.0));
    }

    /// The value for which a `cf.switch` or an `llvm.switch` takes a successor other than its
    /// default.
    pub fn case_value(self, successor: usize) -> Option<Attribute<'c>> {
        let index =
            successor.checked_sub(1).filter(|_| self.is("cf.switch") || self.is("llvm.switch"))?;
        Attribute::nullable(mlir!(gcSwitchCaseValue(self.raw, index)))
    }

    /// The overflow flags of an op of `arith` or `llvm`.
    pub fn no_wrap_flags(self) -> ffi::GcNoWrapFlags {
        mlir!(gcNoWrapFlags(self.raw))
    }

    /// Whether the op may write or free memory, or does not say. The ops inside it do not count.
    pub fn may_write(self) -> bool {
        mlir!(gcMayWrite(self.whole()))
    }

    /// Whether the op touches no memory, and may run where it otherwise would not.
    pub fn is_pure(self) -> bool {
        mlir!(gcIsPure(self.whole()))
    }

    /// The trip count of a loop, if it is a constant.
    pub fn trip_count(self) -> Option<u64> {
        let mut count = 0;
        // SAFETY: the op is a loop, and the pointer is to a local.
        (self.traits().loop_like && unsafe { ffi::gcLoopTripCount(self.whole(), &mut count) })
            .then_some(count)
    }

    /// The induction variable of a loop that has exactly one.
    pub fn loop_counter(self) -> Option<Value<'c>> {
        let counter = || Value::nullable(mlir!(gcLoopCounter(self.raw)));
        self.traits().loop_like.then(counter)?
    }
}

/// Upstream's lowering of `scf` and `affine`, to apply to one op at a time.
pub struct StructuredLowering<'c>(*mut ffi::GcPatterns, PhantomData<Context<'c>>);

// SAFETY: a frozen pattern set is immutable; MLIR shares them between threads too.
unsafe impl Sync for StructuredLowering<'_> {}
// SAFETY: the set belongs to no thread.
unsafe impl Send for StructuredLowering<'_> {}

impl<'c> StructuredLowering<'c> {
    /// Gathers the patterns.
    pub fn new(context: Context<'c>) -> Self {
        Self(mlir!(gcStructuredLoweringCreate(context.raw)), PhantomData)
    }

    /// Lowers `op` by one level and erases it, or returns false. The ops in its regions survive,
    /// except for their terminators.
    pub fn apply(&self, op: Op<'c>) -> bool {
        mlir!(gcStructuredLoweringApply(self.0, op.placed()))
    }
}

impl Drop for StructuredLowering<'_> {
    fn drop(&mut self) {
        mlir!(gcStructuredLoweringDestroy(self.0));
    }
}
