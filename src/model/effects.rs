//! What an op means for the collector.

use gc_mlir_dialects::{gc::Statepoint, ir::Op};

use super::{
    Cast, Effect, Function, Kind, Meaning, Program, Strategy, is_address_cast, is_declared_leaf,
    is_outlined, is_small_integer,
};

/// Whether objects may move while an op runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Collects {
    Never,
    /// They may have by the time that the function goes on, but the op cannot be given roots. It is
    /// foreign, has a barrier that makes a call, or is resumed from elsewhere.
    Perhaps,
    /// It needs no roots here. It is a guaranteed tail call, or a foreign op that is all that its
    /// function does, and gets its roots once it is lowered.
    Frameless,
    /// It is a safepoint whose roots are yet to be worked out. References are still plain values.
    Pending,
    /// It is a statepoint with its roots.
    Finished,
    /// It is a call of LLVM's statepoint intrinsic, whose roots are settled.
    Lowered,
}

impl Collects {
    /// Whether a thread may stop there with the function's frame on its stack.
    pub fn is_safepoint(self) -> bool {
        self == Self::Pending || self.moves_objects()
    }

    /// Whether it makes every earlier reference stale.
    pub fn moves_objects(self) -> bool {
        matches!(self, Self::Finished | Self::Lowered)
    }
}

impl<'c> Program<'c> {
    /// Whether `op`, in `function`, may collect. The ops inside it do not count.
    pub fn collects(&self, function: &Function<'c>, op: Op<'c>) -> Collects {
        let (row, strategy) = (op.row(), &function.strategy);
        match row.kind {
            Kind::Statepoint if Statepoint::of(op).is_some_and(|it| !it.is_pending()) => {
                Collects::Finished
            }
            Kind::Statepoint | Kind::Poll | Kind::Alloc => Collects::Pending,
            Kind::Call => match self.calls.classify(op) {
                Collects::Never if self.resumption(op).is_some() => Collects::Perhaps,
                class => class,
            },
            Kind::HeapLoad | Kind::HeapStore
                if function.barriers.collect && strategy.hook_for(op).is_some() =>
            {
                Collects::Perhaps
            }
            Kind::Suspend => Collects::Perhaps,
            Kind::Unknown => match strategy.foreign_ops.effect(op) {
                Some(Effect::Allocating) if is_outlined(op) => Collects::Frameless,
                Some(Effect::Allocating) => Collects::Pending,
                Some(Effect::Leaf | Effect::Deriving) => Collects::Never,
                None => Collects::Perhaps,
            },
            _ if row.collects && !is_declared_leaf(op) => Collects::Pending,
            _ => Collects::Never,
        }
    }
}

impl<'c> Strategy<'c> {
    /// Whether `op` turns a reference into something else.
    #[inline]
    pub fn exposes_address(&self, op: Op<'c>) -> bool {
        use Cast::{AddressSpace, Unrealized};
        let casts = match op.kind() {
            Kind::Cast(Unrealized | AddressSpace) | Kind::Address | Kind::ToInteger => true,
            kind => kind == Kind::Assembly && is_address_cast(op),
        };
        casts
            && op.operands().any(|operand| self.holds_reference(operand.ty()))
            && !op.results().any(|result| self.holds_reference(result.ty()))
    }

    /// Whether `op` makes a reference of something else.
    pub fn restores_address(&self, op: Op<'c>) -> bool {
        (matches!(op.kind(), Kind::Cast(_) | Kind::FromAddress) || is_address_cast(op))
            && op.results().any(|result| self.is_movable(result.ty()))
            && !is_small_integer(op)
    }
}

impl<'c> Function<'c> {
    /// Whether `op` reads or writes through an address that it takes, makes a reference of it, or
    /// lets it out of sight.
    pub fn consumes_address(&self, op: Op<'c>) -> bool {
        match op.kind() {
            Kind::Return => op.block().parent() == self.op,
            Kind::Cast(_) | Kind::Offset => {
                op.results().any(|result| self.strategy.holds_reference(result.ty()))
            }
            Kind::Load | Kind::Copy | Kind::Fill | Kind::FromAddress | Kind::Assembly => true,
            kind => kind.calls() || op.row().stored.is_some(),
        }
    }
}
