//! What an op means to the passes.

use std::{hash::BuildHasher, sync::OnceLock};

use gc_mlir_dialects::ir::{Name, Op};
use hashbrown::DefaultHashBuilder;

/// The role of an op. It depends on the op's name alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Any op with `CallOpInterface`.
    Call,
    Statepoint,
    Relocate,
    /// `gc.result`
    Result,
    Poll,
    Alloc,
    /// `gc.load`, which may need a barrier.
    HeapLoad,
    /// `gc.store`, which may need a barrier.
    HeapStore,
    /// `llvm.load`
    Load,
    /// Puts its operand at this position into memory or into an aggregate.
    Store(usize),
    /// Takes a reference out of memory or out of an aggregate.
    Fetch,
    /// `llvm.alloca`
    StackSlot,
    /// `gc.spill` or `gc.root_slot`, which fills a numbered slot.
    Frame,
    /// `gc.reload`
    Reload,
    /// Adds an offset to its first operand.
    Offset,
    /// Gives its operand another name or type.
    Cast,
    /// Chooses its second or third operand.
    Select,
    /// Moves values into, out of or between the lanes of vectors.
    Lanes,
    Null,
    /// Undef or poison.
    Undefined,
    Constant,
    Return,
    Other,
}

impl Kind {
    /// For a single op. [`Kinds`] is faster for many.
    pub fn of(op: Op) -> Self {
        match op.name().as_str() {
            "gc.statepoint" | "gc.invoke" => Self::Statepoint,
            "gc.relocate" => Self::Relocate,
            "gc.result" => Self::Result,
            "gc.poll" => Self::Poll,
            "gc.alloc" => Self::Alloc,
            "gc.load" => Self::HeapLoad,
            "gc.store" => Self::HeapStore,
            "llvm.load" => Self::Load,
            "llvm.store" | "gc.store_global" | "gc.throw" | "memref.store" => Self::Store(0),
            "llvm.insertvalue" | "llvm.atomicrmw" => Self::Store(1),
            "llvm.insertelement" | "llvm.extractelement" | "llvm.shufflevector" => Self::Lanes,
            "llvm.cmpxchg" => Self::Store(2),
            "llvm.extractvalue" | "llvm.va_arg" | "memref.load" => Self::Fetch,
            "llvm.alloca" => Self::StackSlot,
            "gc.spill" | "gc.root_slot" => Self::Frame,
            "gc.reload" => Self::Reload,
            "gc.derive" | "llvm.getelementptr" => Self::Offset,
            "gc.bitcast"
            | "gc.ssa_copy"
            | "llvm.bitcast"
            | "llvm.freeze"
            | "llvm.addrspacecast"
            | "llvm.inttoptr"
            | "llvm.intr.ssa.copy"
            | "builtin.unrealized_conversion_cast" => Self::Cast,
            "arith.select" | "llvm.select" => Self::Select,
            "gc.null" | "llvm.mlir.zero" => Self::Null,
            "llvm.mlir.undef" | "llvm.mlir.poison" | "ub.poison" => Self::Undefined,
            _ => match op.traits() {
                traits if traits.call => Self::Call,
                traits if traits.constant => Self::Constant,
                traits if traits.return_like => Self::Return,
                _ => Self::Other,
            },
        }
    }
}

/// Finds the kinds of ops, looking at each name once. All threads share it, and read without a lock.
pub struct Kinds<'c> {
    hasher: DefaultHashBuilder,
    /// A table with linear probing. A name that finds no room is looked at every time.
    known: Box<[OnceLock<(Name<'c>, Kind)>; ROOM]>,
}

/// Far more than the names of ops in a module.
const ROOM: usize = 2048;
const MOST_PROBES: usize = 8;

impl Default for Kinds<'_> {
    fn default() -> Self {
        Self { hasher: Default::default(), known: Box::new([const { OnceLock::new() }; ROOM]) }
    }
}

impl<'c> Kinds<'c> {
    #[inline]
    pub fn of(&self, op: Op<'c>) -> Kind {
        let name = op.name();
        let first = self.hasher.hash_one(name) as usize % ROOM;
        for index in first..first + MOST_PROBES {
            let &(owner, kind) = self.known[index % ROOM].get_or_init(|| (name, Kind::of(op)));
            if owner == name {
                return kind;
            }
        }
        Kind::of(op)
    }
}
