//! The MLIR behind the indices that the engine works with.

use gc_mlir_dialects::{
    gc::{Continuation, Statepoint},
    ir::{Location, Op, Type, Value},
};
use gc_mlir_patterns::{
    engine::{Point, ValueId},
    term::Operator,
};
use hashbrown::HashMap;

use crate::graph::Node;

/// What a value of the engine is.
#[derive(Clone, Copy)]
pub enum Handle<'c> {
    /// One that stays whatever the rules find.
    Leaf(Value<'c>),
    /// The result of an op that goes unless it is kept. `negated` ones are the value's opposite.
    Term { op: Op<'c>, negated: bool },
    /// A relocate, with its token and its indices in the live list.
    Relocate { op: Op<'c>, token: ValueId, indices: (usize, usize) },
    /// A block argument that goes unless it is kept.
    Argument { value: Value<'c>, block: Node, position: usize },
    /// The token of the statepoint with this index in [`Handles::sites`].
    Token { way: Continuation<'c>, site: usize },
    /// The condition of a select, or the distance of an offset. A copy of the op has it too.
    PartOf(Op<'c>),
}

#[derive(Clone, Copy)]
pub struct Operand<'c> {
    pub op: Op<'c>,
    pub position: usize,
    /// Whether it takes the opposite of the engine's value.
    pub negated: bool,
}

/// A finished statepoint.
pub struct Site<'c> {
    pub statepoint: Statepoint<'c>,
    /// The entries of the live list that are no references, and stay.
    pub fixed: Vec<Value<'c>>,
}

#[derive(Default)]
pub struct Handles<'c> {
    pub values: Vec<Handle<'c>>,
    pub types: Vec<Type<'c>>,
    pub sites: Vec<Site<'c>>,
    pub uses: Vec<Operand<'c>>,
    pub inputs: Vec<Option<Operand<'c>>>,
    /// For each pinned relocate, the deopt operand that it keeps up to date.
    pub pinned: Vec<Operand<'c>>,
    /// For a type and a fixed distance, an op that spells it.
    pub offsets: HashMap<(Type<'c>, Operator), Op<'c>>,
    /// Results and copies, which go if nothing uses them in the end.
    pub optional: Vec<Op<'c>>,
    /// The ops of the function's own blocks, and where each block starts among them.
    pub ops: Vec<Op<'c>>,
    pub block_starts: Vec<usize>,
}

impl<'c> Handles<'c> {
    pub fn location(&self, value: ValueId) -> Location<'c> {
        match self.values[value] {
            Handle::Leaf(value) | Handle::Argument { value, .. } => value.location(),
            Handle::Token { way, .. } => way.token().location(),
            Handle::Term { op, .. } | Handle::Relocate { op, .. } | Handle::PartOf(op) => {
                op.location()
            }
        }
    }

    /// The op behind a point.
    pub fn op_after(&self, point: Point) -> Op<'c> {
        self.ops[self.block_starts[point.block as usize] + point.index as usize]
    }
}
