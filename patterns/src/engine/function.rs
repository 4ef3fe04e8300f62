//! A function as the engine sees it.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{
    facts::Facts,
    term::{Operator, TypeId},
};

/// The index of a value in [`Function::values`].
pub type ValueId = usize;

/// A place between two ops. In their order, a point follows all that dominate it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    /// The number of the block in a preorder walk of the dominator tree.
    pub block: u32,
    /// How many ops of the block come before.
    pub index: u32,
    /// The first number past the blocks that this block dominates.
    pub subtree_end: u32,
    /// Of two points, one of which dominates the other, these differ exactly when a statepoint lies
    /// between.
    pub epoch: u32,
    /// Whether this is behind the terminator, where no op can go.
    pub is_past_end: bool,
}

impl Point {
    /// Whether every path to `other` passes here. A point dominates itself.
    pub fn dominates(self, other: Self) -> bool {
        match self.block == other.block {
            true => self.index <= other.index,
            false => (self.block..self.subtree_end).contains(&other.block),
        }
    }
}

/// How a value is made.
#[derive(Clone, Debug)]
pub enum Definition {
    /// In a way that the rules cannot look into.
    Opaque(Facts),
    /// A block argument that may be removed, with its range of [`Function::inputs`].
    Argument(Range<usize>),
    /// Another value, with facts that hold only where this name is used. The two are never united,
    /// or the facts would spread to other branches.
    Refined(ValueId, Facts),
    /// The token of a statepoint, with the point in front of it.
    Token(Point),
    /// An op on earlier values. The type of a cast is the value's own, not an operand.
    Op(Operator, SmallVec<[ValueId; 3]>),
}

/// A value.
#[derive(Clone, Debug)]
pub struct Value {
    /// How it is made.
    pub definition: Definition,
    /// Its type, if it is a reference.
    pub ty: Option<TypeId>,
    /// From where it can be used. For a token and its relocates, that is behind all of them.
    pub point: Point,
}

/// A value that is needed at a point.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// The value.
    pub value: ValueId,
    /// The point in front of the op that needs it.
    pub at: Point,
}

/// The input of [`simplify`](super::simplify).
#[derive(Debug, Default)]
pub struct Function {
    /// Operands come before their users.
    pub values: Vec<Value>,
    /// The uses by ops that are not among the values.
    pub uses: Vec<Use>,
    /// The inputs of block arguments. They are needed only if their argument is.
    pub inputs: Vec<Use>,
    /// Relocates that must stay as they are, used or not.
    pub pinned: Vec<ValueId>,
    /// For each type, that of a pointer derived from it.
    pub untyped: Vec<TypeId>,
    /// The start of the function.
    pub entry: Point,
}
