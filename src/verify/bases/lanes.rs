//! Follows a reference, or one lane of a vector of them, back to where it is made.

use gc_mlir_dialects::{
    gc::Relocate,
    ir::{Op, Value},
};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use crate::{
    model::{Collects, Kind, LaneMove, Meaning, attr, constant_integer, made_by},
    verify::{ages::Ages, subject::Subject},
};

/// A lane of a vector. A single reference has the one lane 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lane<'c> {
    pub value: Value<'c>,
    pub index: usize,
}

pub type Lanes<'c> = SmallVec<[Lane<'c>; 2]>;

impl<'c> Lane<'c> {
    pub fn first(value: Value<'c>) -> Self {
        Self { value, index: 0 }
    }

    pub fn all(value: Value<'c>) -> impl Iterator<Item = Self> {
        let count = value.ty().as_vector().map_or(1, |(_, count)| count);
        (0..count).map(move |index| Self { value, index })
    }

    /// The same lane of another value, which stands in every lane if it is no vector.
    pub fn of(self, value: Value<'c>) -> Self {
        Self { value, index: if value.ty().as_vector().is_some() { self.index } else { 0 } }
    }
}

/// What picks among references. Two choices with the same chooser pick the same position.
#[derive(Clone, Copy)]
pub enum Chooser<'c> {
    /// The condition of a select.
    Condition(Lane<'c>),
    /// Whether this index names this lane, for an insert.
    Inserts(Lane<'c>),
    /// The index of an extract.
    Extracts(Value<'c>),
}

/// How a reference is made.
pub enum Making<'c> {
    /// The start of an object, from outside the function's own arithmetic.
    Object,
    Constant,
    /// In a way that cannot be followed.
    Unknown,
    Offset,
    /// By a relocate at a token.
    Relocated(Value<'c>, Lane<'c>),
    Choice(Chooser<'c>, Lanes<'c>),
    /// A block argument, with its inputs in the order of the edges.
    Merge(Lanes<'c>),
}

impl<'c> Making<'c> {
    /// The lanes that it is one of, or the relocate of.
    pub fn sources(&self) -> Lanes<'c> {
        match self {
            Self::Relocated(_, before) => smallvec![*before],
            Self::Choice(_, inputs) | Self::Merge(inputs) => inputs.clone(),
            _ => SmallVec::new(),
        }
    }
}

pub struct Tracer<'a, 'c> {
    pub subject: &'a Subject<'a, 'c>,
    pub ages: &'a Ages<'c>,
    /// What each copy, and what each copy or offset, comes from in the end.
    originals: HashMap<Lane<'c>, Lane<'c>>,
    roots: HashMap<Lane<'c>, Lane<'c>>,
    inputs: HashMap<Value<'c>, Option<SmallVec<[Value<'c>; 2]>>>,
}

impl<'a, 'c> Tracer<'a, 'c> {
    pub fn new(subject: &'a Subject<'a, 'c>, ages: &'a Ages<'c>) -> Self {
        let (originals, roots, inputs) = Default::default();
        let mut tracer = Self { subject, ages, originals, roots, inputs };
        for step in subject.steps().filter(|step| step.op.results().len() == 1) {
            let (op, kind) = (step.op, step.kind);
            if matches!(kind, Kind::Cast(_) | Kind::Offset | Kind::Lanes(_) | Kind::Reload)
                && tracer.follows(op.result())
            {
                Lane::all(op.result()).for_each(|lane| tracer.note_source(op, kind, lane));
            }
        }
        let flow = &subject.flow;
        for &edge in subject.order.iter().flat_map(|&run| flow.graph.incoming(run)) {
            let passed = flow.passed_to(edge);
            for (position, argument) in
                flow.defined(flow.graph.target(edge)).into_iter().enumerate()
            {
                if tracer.follows(argument) {
                    let inputs = tracer.inputs.entry(argument).or_insert(Some(SmallVec::new()));
                    match (inputs.as_mut(), passed(position)) {
                        (Some(inputs), Some(input)) => inputs.push(input),
                        _ => *inputs = None,
                    }
                }
            }
        }
        tracer
    }

    pub fn merge_count(&self) -> usize {
        self.inputs.len()
    }

    fn follows(&self, value: Value<'c>) -> bool {
        self.subject.holds_reference(value) && self.subject.function.strategy.is_movable(value.ty())
    }

    fn note_source(&mut self, op: Op<'c>, kind: Kind, lane: Lane<'c>) {
        let source = match kind {
            Kind::Lanes(_) => moved_lane(op, lane),
            // As far as bases go, it is another name for what was spilled.
            Kind::Reload => op.operand(0).defining_op().map(|spill| lane.of(spill.operand(0))),
            _ => op.operands().next().map(|from| lane.of(from)),
        };
        if let Some(source) = source.filter(|source| self.follows(source.value)) {
            self.roots.insert(lane, self.root(source));
            if kind != Kind::Offset {
                self.originals.insert(lane, self.original(source));
            }
        }
    }

    /// Without casts, and without moves between lanes that are fixed.
    pub fn original(&self, lane: Lane<'c>) -> Lane<'c> {
        self.originals.get(&lane).copied().unwrap_or(lane)
    }

    /// Without offsets either.
    pub fn root(&self, lane: Lane<'c>) -> Lane<'c> {
        self.roots.get(&lane).copied().unwrap_or(lane)
    }

    pub fn making(&self, lane: Lane<'c>) -> Making<'c> {
        let (subject, value) = (self.subject, lane.value);
        if self.ages.is_fixed(value) && made_by(value, Kind::Relocate).is_none() {
            return Making::Constant;
        } else if !self.follows(value) {
            return Making::Unknown;
        }
        let Some(op) = value.defining_op() else {
            return match self.inputs.get(&value) {
                None => Making::Object,
                Some(None) => Making::Unknown,
                Some(Some(inputs)) => Making::Merge(inputs.iter().map(|&v| lane.of(v)).collect()),
            };
        };
        let takes_references = || op.operands().any(|operand| subject.holds_reference(operand));
        let operand = |position| lane.of(op.operand(position));
        match op.kind() {
            Kind::Offset => Making::Offset,
            Kind::Relocate => Relocate::of(op).map_or(Making::Unknown, |relocate| {
                Making::Relocated(op.operand(0), lane.of(relocate.inputs()[1]))
            }),
            Kind::Select => {
                Making::Choice(Chooser::Condition(operand(0)), smallvec![operand(1), operand(2)])
            }
            Kind::Lanes(LaneMove::Insert) => {
                let chooser = Chooser::Inserts(Lane { value: op.operand(2), ..lane });
                Making::Choice(chooser, smallvec![operand(1), operand(0)])
            }
            Kind::Lanes(LaneMove::Extract) if self.follows(op.operand(0)) => {
                Making::Choice(Chooser::Extracts(op.operand(1)), Lane::all(op.operand(0)).collect())
            }
            // Under a strategy that moves it, a constant is relocated like an object.
            kind if kind.is_literal() => Making::Constant,
            Kind::Load | Kind::HeapLoad | Kind::Result | Kind::Alloc => Making::Object,
            Kind::LayoutData | Kind::Pack | Kind::Unpack => Making::Object,
            Kind::Call if subject.program.calls.classify(op) != Collects::Lowered => Making::Object,
            _ if op.has_regions() || op.names_intrinsic() || takes_references() => Making::Unknown,
            _ => Making::Object,
        }
    }
}

/// What an insert, an extract or a shuffle puts in `lane`, if no variable has a say.
fn moved_lane<'c>(op: Op<'c>, lane: Lane<'c>) -> Option<Lane<'c>> {
    let index = |position| usize::try_from(constant_integer(op.operand(position))?).ok();
    let mut first = Lane::all(op.operand(0));
    match op.kind() {
        Kind::Lanes(LaneMove::Extract) => first.nth(index(1)?),
        Kind::Lanes(LaneMove::Insert) => {
            Some(lane.of(op.operand(usize::from(index(2)? == lane.index))))
        }
        _ => {
            let chosen = op.inherent(attr::MASK)?.i32_elements().nth(lane.index)?;
            first.chain(Lane::all(op.operand(1))).nth(usize::try_from(chosen).ok()?)
        }
    }
}
