//! Reads a function for the engine: its terms, its leaves, and the real uses of both.

mod arguments;
mod statepoints;

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::{
    gc::{Continuation, Statepoint},
    ir::{Block, Op, Value},
};
use gc_mlir_patterns::{
    engine::{self, Definition, Point, Use, ValueId},
    facts::{Fact, Facts},
    term::{Operator, TypeId},
};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{
    facts,
    handles::{Handle, Handles, Operand},
    terms::{self, Distance, Shape},
    types::Types,
};
use crate::{
    analysis::{EpochStart, entry_epochs},
    edit::is_editable,
    graph::{DominatorTree, Node},
    model::{Cast, Flow, Function, Kind, Meaning, Program},
};

/// Gives nothing for a function with a statepoint that is lowered, or finished inside a region.
/// Every block must be reachable.
pub fn scan<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    flow: &Flow<'c>,
) -> Option<(engine::Function, Handles<'c>)> {
    let mut scanner = Scanner {
        program,
        function,
        flow,
        types: Types::new(&function.strategy),
        numbers: HashMap::new(),
        ways: HashMap::new(),
        sites: Vec::new(),
        here: Point::default(),
        input: engine::Function::default(),
        handles: Handles::default(),
    };
    let mut collects = vec![false; flow.blocks.len()];
    for (node, block) in &flow.blocks {
        collects[node.index()] = block.ops().any(|op| finished(op).is_some());
    }
    let epochs = entry_epochs(&flow.graph, |node| collects[node.index()]);

    let mut exits: SecondaryMap<Node, Point> = SecondaryMap::with_capacity(flow.blocks.len());
    for (block, (node, subtree_end)) in (0..).zip(DominatorTree::new(&flow.graph).preorder()) {
        let epoch = match epochs[node] {
            EpochStart::Entry(start) => start.as_u32(),
            // That block dominates this one, so it has been read.
            EpochStart::LastStatepoint(start) => exits[start].epoch,
        };
        scanner.here = Point { block, index: 0, subtree_end, epoch, is_past_end: false };
        scanner.block(node)?;
        exits[node] = scanner.here;
    }
    scanner.connect_arguments(&exits.values().copied().collect());
    scanner.input.untyped = scanner.types.untyped();
    scanner.handles.types = scanner.types.all;
    Some((scanner.input, scanner.handles))
}

fn finished(op: Op<'_>) -> Option<Statepoint<'_>> {
    (op.kind() == Kind::Statepoint).then(|| Statepoint::of(op))?.filter(|it| !it.is_pending())
}

struct Scanner<'a, 'c> {
    program: &'a Program<'c>,
    function: &'a Function<'c>,
    flow: &'a Flow<'c>,
    types: Types<'a, 'c>,
    numbers: HashMap<Value<'c>, ValueId>,
    sites: Vec<statepoints::Before>,
    /// The blocks that invokes lead to and that have projections, with the index of the site.
    ways: HashMap<Block<'c>, (Continuation<'c>, usize)>,
    /// The point in front of the op being read.
    here: Point,
    input: engine::Function,
    handles: Handles<'c>,
}

impl<'c> Scanner<'_, 'c> {
    fn add(&mut self, handle: Handle<'c>, definition: Definition, ty: Option<TypeId>) -> ValueId {
        self.handles.values.push(handle);
        self.input.values.push(engine::Value { definition, ty, point: self.here });
        self.handles.values.len() - 1
    }

    fn define(&mut self, value: Value<'c>, handle: Handle<'c>, definition: Definition) {
        let ty = self.types.moving(value.ty());
        let number = self.add(handle, definition, ty);
        self.numbers.insert(value, number);
    }

    /// Steps over `op`.
    fn pass(&mut self, op: Op<'c>) {
        self.handles.ops.push(op);
        self.here.index += 1;
    }

    fn block(&mut self, node: Node) -> Option<()> {
        let block = self.flow.blocks[node];
        self.handles.block_starts.push(self.handles.ops.len());
        if node == Node::ROOT {
            self.input.entry = self.here;
        }
        let mut next = block.ops().next();
        // Nothing can stand in front of a landing pad.
        if let Some(pad) = next.filter(|op| matches!(op.kind(), Kind::Pad | Kind::NativePad)) {
            next = self.op(pad)?;
        }
        if let Some((way, site)) = self.ways.remove(&block) {
            // Its projections would not hold on the other edges.
            (self.flow.graph.incoming(node).len() == 1).then_some(())?;
            next = self.projections(way, site);
        }
        self.arguments(node);
        while let Some(op) = next {
            next = self.op(op)?;
        }
        Some(())
    }

    fn record_uses(&mut self, op: Op<'c>, positions: impl IntoIterator<Item = usize>) {
        for position in positions {
            if let Some(&value) = self.numbers.get(&op.operand(position)) {
                let negated =
                    matches!(self.handles.values[value], Handle::Term { negated: true, .. });
                self.input.uses.push(Use { value, at: self.here });
                self.handles.uses.push(Operand { op, position, negated });
            }
        }
    }

    /// Reads an op, with its projections. Returns the next op to read.
    fn op(&mut self, op: Op<'c>) -> Option<Option<Op<'c>>> {
        if let Some(statepoint) = finished(op) {
            return Some(self.statepoint(statepoint));
        }
        let next = op.next();
        if let Some(shape) = self.shape(op) {
            self.term(op, shape);
            return Some(next);
        }

        for inner in op.has_regions().then(|| op.descendants()).into_iter().flatten().chain([op]) {
            if self.program.collects(self.function, inner).moves_objects() {
                return None;
            } else if inner != op || next.is_some() || !is_editable(op) {
                self.record_uses(inner, 0..inner.operand_count());
            }
        }
        self.pass(op);
        self.here.is_past_end = next.is_none();
        self.opaque_results(op);
        Some(next)
    }

    fn opaque_results(&mut self, op: Op<'c>) {
        for (position, value) in op.results().enumerate() {
            if self.types.moving(value.ty()).is_some() {
                let facts = match value.ty().is_gc_operand() {
                    true => facts::of_result(self.program, self.function, op, position),
                    false => Facts::default(),
                };
                self.define(value, Handle::Leaf(value), Definition::Opaque(facts));
            }
        }
        if op.kind() == Kind::Result {
            self.handles.optional.push(op);
        } else if op.kind() == Kind::Cast(Cast::Predicated) {
            self.handles.optional.push(op);
            if let Some(fact) = facts::of_copied_condition(op) {
                let value = op.result();
                self.define(value, Handle::Leaf(value), Definition::Opaque(fact.into()));
            }
        }
    }

    fn shape(&mut self, op: Op<'c>) -> Option<Shape> {
        match op.results().next()?.ty() {
            ty if ty.is_gc_operand() => {
                terms::of_reference(self.program, op, self.types.moving(ty)?)
            }
            _ => terms::of_test(op),
        }
    }

    fn term(&mut self, op: Op<'c>, shape: Shape) {
        let count = op.operand_count();
        // The other operands are no part of the term, and stay needed.
        let (own, other) = match shape {
            Shape::Plain(_) | Shape::Test(..) => (0..count, 0..0),
            Shape::Offset(_) | Shape::Copy(_) => (0..1, 1..count),
            Shape::Select => (1..count, 0..1),
        };
        self.record_uses(op, other);
        let mut operands: SmallVec<_> = op.operands_at(own).map(|v| self.numbers[&v]).collect();
        let mut add_part = |definition| self.add(Handle::PartOf(op), definition, None);

        let definition = match shape {
            Shape::Plain(operator) | Shape::Test(operator, _) => Definition::Op(operator, operands),
            Shape::Copy(None) => Definition::Op(Operator::Copy, operands),
            Shape::Copy(Some(fact)) => {
                Definition::Refined(operands[0], self.refine(operands[0], fact))
            }
            Shape::Select => {
                operands.insert(0, add_part(Definition::Opaque(Facts::default())));
                Definition::Op(Operator::Select, operands)
            }
            Shape::Offset(Distance::Variable(facts)) => {
                operands.push(add_part(Definition::Opaque(facts)));
                Definition::Op(Operator::Offset, operands)
            }
            Shape::Offset(Distance::Fixed(bytes)) => {
                operands.push(add_part(Definition::Op(bytes, smallvec![])));
                if count == 1 {
                    self.handles.offsets.entry((op.operand(0).ty(), bytes)).or_insert(op);
                }
                Definition::Op(Operator::Offset, operands)
            }
        };
        self.pass(op);
        let negated = matches!(shape, Shape::Test(_, true));
        self.define(op.result(), Handle::Term { op, negated }, definition);
    }

    /// `fact`, and what is stated of `value`, unless that is the opposite.
    fn refine(&self, value: ValueId, fact: Fact) -> Facts {
        match self.input.values[value].definition {
            Definition::Opaque(facts) | Definition::Refined(_, facts)
                if !facts.and(fact).contradict() =>
            {
                facts.and(fact)
            }
            _ => fact.into(),
        }
    }
}
