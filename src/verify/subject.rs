//! One function under inspection, with what every check needs to know about it.

use std::{cell::RefCell, ops::Range};

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::ir::{Op, Type, Value};
use hashbrown::HashMap;

use super::horizon::{self, Horizon, Time};
use crate::{
    graph::{DominatorTree, Node, Point},
    model::{
        Collects, Flow, Function, Hook, Kind, Meaning, Pins, Program, Provider, body_of,
        direct_callee,
    },
};

pub struct Subject<'a, 'c> {
    pub program: &'a Program<'c>,
    pub function: &'a Function<'c>,
    pub flow: Flow<'c>,
    pub dominators: DominatorTree,
    /// The runs, in the order of time.
    pub order: Vec<Node>,
    /// Every op that can be reached, in that order. The one at `n` has the time `2n + 1`.
    pub steps: Vec<Step<'c>>,
    /// The ops that a pin covers, each with the store into it.
    pub pinned: HashMap<Op<'c>, Op<'c>>,
    spans: SecondaryMap<Node, Range<usize>>,
    exit_horizons: SecondaryMap<Node, Horizon>,
    holders: RefCell<HashMap<Type<'c>, bool>>,
}

/// An op, with its place and with the horizon in front of it.
#[derive(Clone, Copy)]
pub struct Step<'c> {
    pub op: Op<'c>,
    pub kind: Kind,
    pub collects: Collects,
    pub run: Node,
    pub time: Time,
    pub horizon: Horizon,
}

impl<'a, 'c> Subject<'a, 'c> {
    pub fn new(program: &'a Program<'c>, function: &'a Function<'c>) -> Self {
        let flow = Flow::of_runs(function.body);
        let dominators = DominatorTree::new(&flow.graph);
        let order = Vec::from_iter(dominators.preorder().into_iter().map(|(run, _)| run));
        let (mut steps, mut spans) = (Vec::new(), SecondaryMap::<Node, Range<usize>>::new());
        let mut last_statepoints = SecondaryMap::new();
        for &run in &order {
            let first = steps.len();
            for op in flow.ops(run) {
                let (time, collects) =
                    (2 * steps.len() as Time + 1, program.collects(function, op));
                let (kind, horizon) = (op.kind(), Horizon::default());
                steps.push(Step { op, kind, collects, run, time, horizon });
                if collects.moves_objects() {
                    last_statepoints[run] = Some(time);
                }
            }
            spans[run] = first..steps.len();
        }
        let mut horizons =
            horizon::at_starts(&flow.graph, |run| 2 * spans[run].start as Time, &last_statepoints);
        for step in &mut steps {
            step.horizon = horizons[step.run];
            if step.collects.moves_objects() {
                horizons[step.run] = Horizon::behind(step.time);
            }
        }
        let (exit_horizons, holders) = (horizons, RefCell::default());
        let may_pin =
            |step: &&Step| step.kind == Kind::StackSlot || step.collects == Collects::Lowered;
        let pinned =
            Pins::among(steps.iter().filter(may_pin).map(|step| step.op)).covered().collect();
        Self {
            program,
            function,
            flow,
            dominators,
            order,
            steps,
            pinned,
            spans,
            exit_horizons,
            holders,
        }
    }

    /// Whether `value` is a reference, or has one inside it.
    pub fn holds_reference(&self, value: Value<'c>) -> bool {
        let (ty, mut holders) = (value.ty(), self.holders.borrow_mut());
        *holders.entry(ty).or_insert_with(|| self.function.strategy.holds_reference(ty))
    }

    pub fn steps_of(&self, run: Node) -> &[Step<'c>] {
        &self.steps[self.spans[run].clone()]
    }

    pub fn steps(&self) -> impl Iterator<Item = Step<'c>> {
        self.steps.iter().copied()
    }

    /// Every op that no pin covers.
    pub fn unpinned(&self) -> impl Iterator<Item = Op<'c>> {
        self.steps().map(|step| step.op).filter(|op| !self.pinned.contains_key(op))
    }

    /// The op at a time that is not the start of a run.
    pub fn at(&self, time: Time) -> Step<'c> {
        self.steps[time as usize / 2]
    }

    /// The op at a point of an [`Order`](crate::model::Order).
    pub fn op_at(&self, (run, position): Point) -> Op<'c> {
        self.steps_of(run)[position as usize - 1].op
    }

    /// From the start of a run to just past its last op.
    pub fn times(&self, run: Node) -> Range<Time> {
        2 * self.spans[run].start as Time..2 * self.spans[run].end as Time
    }

    pub fn exit_horizon(&self, run: Node) -> Horizon {
        self.exit_horizons[run]
    }

    /// The copies of a hook that has been inlined, each known by a call on its slow path. That comes
    /// with the runs that dominate it in the copy, from its own to the first. There is no answer if
    /// the hook makes no such call.
    pub fn copies_of(&self, hook: Hook) -> Option<Vec<(Step<'c>, Vec<Node>)>> {
        let (mut depths, symbol) =
            (HashMap::new(), |name| Some(self.function.op.context().symbol(name)));
        match self.function.strategy.hook(hook)? {
            Provider::Bundled(code) => _ = depths.insert(symbol(code.slow_path), code.tests),
            Provider::Module(symbol) => {
                let flow = Flow::of_runs(body_of(self.program.symbol(symbol)?)?);
                let tree = DominatorTree::new(&flow.graph);
                for (run, op) in
                    flow.graph.nodes().flat_map(|run| flow.ops(run).map(move |op| (run, op)))
                {
                    if self.program.collects(self.function, op).is_safepoint() {
                        let deepest = depths.entry(direct_callee(op)).or_insert(0);
                        *deepest = tree.above(run).count().max(*deepest + 1) - 1;
                    }
                }
            }
        }
        let calls = self.steps().filter(|step| step.kind.calls()).filter_map(|step| {
            let depth = depths.get(&direct_callee(step.op))?;
            Some((step, self.dominators.above(step.run).take(depth + 1).collect()))
        });
        (!depths.is_empty()).then(|| calls.collect())
    }
}
