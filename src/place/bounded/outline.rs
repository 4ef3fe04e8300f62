//! Reads all that placement needs from a function, in one walk: each op of a large one is a cache miss.

use gc_mlir_dialects::ir::{Attribute, Op};
use hashbrown::HashMap;

use super::{budget::Trips, strips::Strip};
use crate::{
    analysis::bounds_and_countdowns,
    graph::{Nest, Node},
    model::{
        Collects, Flow, Function, Kind, Meaning, Program, direct_callee, is_special_call,
        named_symbol,
    },
};

/// A safepoint, or a call that is one unless its callee turns out to be a leaf.
#[derive(Clone, Copy)]
pub struct Step<'c> {
    pub op: Op<'c>,
    /// None in code that cannot run.
    pub node: Option<Node>,
    pub action: Action<'c>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action<'c> {
    Poll,
    /// A call of a symbol, or of something unknown.
    Call(Option<Attribute<'c>>),
    /// Any other op that may collect. An allocation is no poll: it looks for a request only when its
    /// buffer is used up, and MLIR erases one whose result is unused.
    Collect,
}

pub struct Outline<'c> {
    pub flow: Flow<'c>,
    pub nest: Nest,
    pub returns: Vec<Node>,
    /// By header, as are the strips.
    pub trips: HashMap<Node, Trips>,
    pub strips: HashMap<Node, Strip<'c>>,
    pub facts: Facts<'c>,
}

/// What the function holds.
#[derive(Default)]
pub struct Facts<'c> {
    /// Those of one run are in order.
    pub steps: Vec<Step<'c>>,
    /// The symbols whose address it takes.
    pub addresses: Vec<Attribute<'c>>,
    /// The callees whose calls must be statepoints.
    pub pinned: Vec<Attribute<'c>>,
    pub has_statepoints: bool,
    pub is_lowered: bool,
    /// Whether it has an op that no poll of its own may come behind.
    pub polls_at_entry: bool,
}

impl<'c> Outline<'c> {
    pub fn of(program: &Program<'c>, function: &Function<'c>) -> Self {
        let (flow, mut facts) = (Flow::of_runs(function.body), Facts::default());
        flow.locate(function.op).for_each(|(op, node)| facts.read(program, function, op, node));
        let nest = Nest::new(&flow.graph);
        let (mut trips, mut strips) = (HashMap::<Node, Trips>::new(), HashMap::new());
        if nest.loops.len() > 1 {
            let (bounds, mut countdowns) = bounds_and_countdowns(&flow);
            for &edge in nest.loops.iter().flat_map(|looping| &looping.back_edges) {
                let header = flow.graph.target(edge);
                let strip = countdowns.remove(&edge).map(Strip::Branching);
                let strip = strip.or_else(|| Strip::structured(flow.looping(edge)));
                strips.extend(strip.map(|strip| (header, strip)));
                let (most, is_no_loop) = (bounds.get(&edge).copied(), !flow.is_loop(edge));
                let can_be_stripped = strips.contains_key(&header);
                trips.insert(header, Trips { most, can_be_stripped, is_no_loop });
            }
        }
        let returns = flow.graph.nodes().filter(|&node| flow.returns(node)).collect();
        Self { flow, nest, returns, trips, strips, facts }
    }
}

impl<'c> Facts<'c> {
    fn read(
        &mut self,
        program: &Program<'c>,
        function: &Function<'c>,
        op: Op<'c>,
        node: Option<Node>,
    ) {
        let action = match (program.collects(function, op), op.kind()) {
            (Collects::Never, _) => {
                self.polls_at_entry |=
                    op.action().kind == Kind::LocalEscape || function.strategy.exposes_address(op);
                return self.addresses.extend(named_symbol(op));
            }
            (Collects::Lowered, _) => return self.is_lowered = true,
            (Collects::Perhaps, _) => Action::Collect,
            (_, Kind::Call) if is_special_call(op) => {
                self.pinned.extend(direct_callee(op));
                Action::Call(None)
            }
            (_, kind) if kind.calls() => {
                self.has_statepoints |= kind == Kind::Statepoint;
                Action::Call(direct_callee(op))
            }
            (_, Kind::Poll) => Action::Poll,
            _ => Action::Collect,
        };
        self.steps.push(Step { op, node, action });
    }
}
