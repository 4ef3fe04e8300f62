//! Placement under `gc-mlir`: as few polls as bounded work between them allows, and inferred leaves.
//!
//! Functions are [read](outline) and [edited](apply) in parallel. In between they are
//! [judged](budget) one by one, callees first, so that a call counts for what its callee does.

mod apply;
mod budget;
mod outline;
mod strips;

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::ir::{Attribute, Op};
use hashbrown::{HashMap, HashSet};

use self::{
    budget::{Cost, Plan, Rules, Shape},
    outline::{Action, Outline, Step},
};
use super::{BackEdgePoll, Options, Settings, statistics::Placement};
use crate::{
    graph::{Graph, Nest, Node, callees_first},
    model::{
        CallExemption, Function, Linkage, Meaning, Program, Role, attr, direct_callee, most_work,
        named_symbol, symbols_held_by,
    },
};

/// What a call of a function means for its caller.
#[derive(Clone, Copy)]
struct Summary {
    /// The most work before it polls or returns.
    work: u128,
    always_polls: bool,
    collects: bool,
}

/// A call that closes a cycle of calls: no work is allowed to lead to one without a poll.
const RECURSIVE: Summary = Summary { work: u128::MAX, always_polls: false, collects: true };

/// Where the poll goes that a function makes on behalf of its callers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OwnPoll {
    None,
    AtEntry,
    /// In the run that all its calls come after.
    In(Node),
}

struct Decision {
    plan: Plan,
    own_poll: OwnPoll,
    summary: Summary,
}

/// The work that may go without a poll.
#[derive(Clone, Copy)]
struct Allowance {
    /// In a loop, or in a function all of whose callers are known.
    known: u128,
    /// In any other function. So it is also what a call of an unknown one counts for.
    unknown: u128,
}

impl Allowance {
    fn of(width: u32) -> Self {
        Self { known: most_work(width), unknown: most_work(width.min(100) * 3 / 4) }
    }
}

/// The functions that this placement decides on, and what joins them.
struct Module<'a, 'c> {
    members: Vec<(&'a Function<'c>, Outline<'c>)>,
    /// The members that a call of their symbol is sure to reach.
    exact: HashMap<Attribute<'c>, usize>,
    /// Symbols that unknown code may call.
    visible: HashSet<Attribute<'c>>,
    /// Symbols that are no leaves, since some call of them must be a statepoint.
    pinned: HashSet<Attribute<'c>>,
}

/// Puts polls into the functions of `gc-mlir` and of the strategies that extend it, and marks their
/// leaves. Calls stay as they are.
pub(super) fn place<'c>(
    program: &mut Program<'c>,
    options: Options,
) -> HashMap<Op<'c>, Placement<'c>> {
    let (context, module) = (program.module.context(), Module::read(program));
    if module.members.is_empty() {
        return HashMap::new();
    }
    let decisions = module.decide(options);
    let leaves = module.leaves(&decisions);
    let work: Vec<_> = module.members.iter().zip(&decisions).collect();
    let placements = context.map_in_parallel(&work, |((function, outline), decision)| {
        let settings = options.under(&function.strategy);
        (function.op, apply::apply(program, function, outline, decision, settings))
    });
    let mut placements: HashMap<_, _> = placements.into_iter().collect();
    placements.iter_mut().for_each(|(op, placement)| placement.is_leaf = leaves.contains_key(op));
    for (leaf, is_called) in leaves {
        leaf.mark(attr::INFERRED_LEAF);
        // Calls that count on it must reach it, even from a shared library.
        if is_called && Linkage::of(leaf) == Linkage::Exported {
            leaf.mark(attr::DSO_LOCAL);
        }
        program.calls.add_leaf(leaf.symbol().expect("it is a function"));
    }
    placements
}

impl<'a, 'c> Module<'a, 'c> {
    fn read(program: &'a Program<'c>) -> Self {
        let outlines = program.map_functions(|function| {
            let takes_part = function.strategy.bounds_work()
                && function.role == Role::Ordinary
                && !function.is_placed();
            takes_part.then(|| Outline::of(program, function)).filter(|o| !o.facts.is_lowered)
        });
        let members = program.functions.iter().zip(outlines).filter_map(|(f, o)| Some((f, o?)));
        let (exact, visible, pinned) = Default::default();
        let mut module = Self { members: members.collect(), exact, visible, pinned };
        if module.members.is_empty() {
            return module;
        }

        for (index, (function, outline)) in module.members.iter().enumerate() {
            let (symbol, linkage) = (function.op.symbol(), Linkage::of(function.op));
            module.exact.extend(symbol.filter(|_| linkage.is_exact()).zip(Some(index)));
            module.visible.extend(symbol.filter(|_| linkage != Linkage::Internal));
            module.visible.extend(outline.facts.addresses.iter().chain(&outline.facts.pinned));
            module.pinned.extend(&outline.facts.pinned);
        }
        let members: HashSet<Op> = module.members.iter().map(|member| member.0.op).collect();
        let others = program.module.children().filter(|op| !members.contains(op));
        module.visible.extend(program.module.children().flat_map(symbols_held_by));
        for op in others.flat_map(Op::descendants) {
            let callee = direct_callee(op);
            module.visible.extend(callee.or_else(|| named_symbol(op)));
            module.pinned.extend(callee);
        }
        module
    }

    fn callee(&self, step: &Step<'c>) -> Option<usize> {
        match step.action {
            Action::Call(symbol) => self.exact.get(&symbol?).copied(),
            _ => None,
        }
    }

    /// Each call between members, as its caller and its callee.
    fn calls(&self) -> impl Iterator<Item = (usize, usize)> {
        self.members.iter().enumerate().flat_map(move |(caller, (_, outline))| {
            outline.facts.steps.iter().filter_map(move |step| Some((caller, self.callee(step)?)))
        })
    }

    fn decide(&self, options: Options) -> Vec<Decision> {
        let mut decisions: Vec<Option<Decision>> = self.members.iter().map(|_| None).collect();
        for member in callees_first(self.members.len(), self.calls()) {
            let settings = options.under(&self.members[member].0.strategy);
            let summary =
                |callee: usize| decisions[callee].as_ref().map_or(RECURSIVE, |d| d.summary);
            decisions[member] = Some(self.judge(member, settings, summary));
        }
        decisions.into_iter().flatten().collect()
    }

    fn judge(&self, member: usize, settings: Settings, of: impl Fn(usize) -> Summary) -> Decision {
        let (function, Outline { flow, nest, trips, returns, facts, .. }) = &self.members[member];
        let shape = Shape { graph: &flow.graph, nest, trips, returns };
        let strategy = &function.strategy;
        let allowance =
            Allowance::of(settings.trip_width.unwrap_or(strategy.counted_loop_trip_width));
        let unknown = Summary { work: allowance.unknown, always_polls: false, collects: true };

        let mut costs = SecondaryMap::<Node, Cost>::with_capacity(shape.graph.node_count());
        let mut calling = Vec::new();
        for (step, node) in facts.steps.iter().filter_map(|step| Some((step, step.node?))) {
            let next = match step.action {
                Action::Poll => Cost { work: 0, polls: true, collects: true },
                Action::Collect => Cost { work: 0, polls: false, collects: true },
                Action::Call(_) => {
                    let callee = self.callee(step).map_or(unknown, &of);
                    calling.extend(callee.collects.then_some(node));
                    // A callee may throw before it polls, and an invoke goes on from there.
                    let counts = settings.exemption != CallExemption::Never
                        && step.op.successors().len() == 0;
                    let work = callee.work.saturating_add(1);
                    Cost { work, polls: callee.always_polls && counts, collects: callee.collects }
                }
            };
            let cost = &mut costs[node];
            cost.work = cost.work.saturating_add(if cost.polls { 0 } else { next.work });
            (cost.polls, cost.collects) =
                (cost.polls || next.polls, cost.collects || next.collects);
        }
        let collects = self.collects_itself(member) || !calling.is_empty();
        if !strategy.polls {
            let summary = Summary { collects, ..unknown };
            return Decision { plan: Plan::default(), own_poll: OwnPoll::None, summary };
        }

        let is_visible = function.op.symbol().is_some_and(|symbol| self.visible.contains(&symbol));
        let allowed = if is_visible { allowance.unknown } else { allowance.known };
        let rules = Rules {
            limit: settings.trip_width.map(|_| allowance.known),
            polls_before_branches: settings.back_edges == BackEdgePoll::BeforeBranch,
        };
        let (mut plan, mut own_poll) = (budget::plan(shape, &costs, rules), OwnPoll::None);
        if plan.work > allowed {
            let late = ahead_of(&calling, nest).filter(|_| !facts.polls_at_entry && settings.entry);
            let late = late.map(|node| {
                costs[node] = Cost { work: 0, polls: true, collects: true };
                (budget::plan(shape, &costs, rules), OwnPoll::In(node))
            });
            let at_entry =
                (Plan { work: 0, always_polls: settings.entry, ..plan }, OwnPoll::AtEntry);
            (plan, own_poll) = late.filter(|late| late.0.work <= allowed).unwrap_or(at_entry);
        }
        let collects = collects || own_poll != OwnPoll::None || plan.has_polls();
        let always_polls = plan.always_polls && settings.back_edges != BackEdgePoll::None;
        Decision { summary: Summary { work: plan.work, always_polls, collects }, plan, own_poll }
    }

    /// Whether it is no leaf, whatever polls it gets and whatever the other members do.
    fn collects_itself(&self, member: usize) -> bool {
        let (function, Outline { facts, .. }) = &self.members[member];
        let is_candidate =
            |symbol| self.exact.contains_key(&symbol) && !self.pinned.contains(&symbol);
        !function.strategy.infer_leaves
            || !function.op.symbol().is_some_and(is_candidate)
            || [attr::NATIVE, attr::CALLBACK].iter().any(|mark| function.op.has(mark))
            || facts.has_statepoints
            || facts.steps.iter().any(|step| self.callee(step).is_none())
    }

    /// The members from which no call leads to a safepoint, and whether any member calls each.
    /// Without polls, they may be recursive.
    fn leaves(&self, decisions: &[Decision]) -> HashMap<Op<'c>, bool> {
        let calls = self.calls().map(|(caller, callee)| (Node::new(callee), Node::new(caller)));
        let callers = Graph::new(self.members.len(), calls.collect());
        let collecting = decisions.iter().enumerate().filter(|&(member, decision)| {
            self.collects_itself(member)
                || decision.own_poll != OwnPoll::None
                || decision.plan.has_polls()
        });
        let collects = callers.reachable_from(collecting.map(|(member, _)| Node::new(member)));
        let leaves = callers.nodes().filter(|node| !collects[node.index()]);
        leaves.map(|n| (self.members[n.index()].0.op, !callers.outgoing(n).is_empty())).collect()
    }
}

/// The last run that comes before all of `calling`, and is in no loop that a poll would slow down.
/// Paths that make no call, such as the base case of a recursion, then go without the poll.
fn ahead_of(calling: &[Node], nest: &Nest) -> Option<Node> {
    let mut node = nest.common_dominator(calling.iter().copied())?;
    let calling: HashSet<Node> = calling.iter().copied().collect();
    while nest.header_of(node) != Node::ROOT && !calling.contains(&node) {
        node = nest.dominator_of(nest.header_of(node));
    }
    Some(node)
}
