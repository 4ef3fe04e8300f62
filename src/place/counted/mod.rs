//! Bounds the trips of loops that are written with branches.
//!
//! A loop is counted if it has one back edge, and each trip must pass a test that cannot hold for
//! ever. The tested value is an argument of the header that steps by a constant, one that is
//! shifted until nothing is left, or one whose first hundred values can be worked out.
//!
//! The search starts from each branch, not from each loop, and every question has a fixed amount of
//! fuel. So the time is linear however deeply loops nest. Whatever is not understood has no bound.

mod countdown;
mod counter;
mod facts;
mod range;
mod terms;

pub use countdown::Countdown;
use counter::{Counter, Limit};
use facts::{Facts, Operand, Test};
use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashMap;
use range::{Range, Sign};
use smallvec::SmallVec;
use terms::{Fuel, Offset, Operator, Term, constant, evaluate, width_of};

use super::flow::Flow;
use crate::{
    analysis::{DominatorTree, Edge, Node},
    ir::uncopied,
};

/// How many trips are tried one by one. It is LLVM's number.
const MOST_TRIED: u128 = 100;
/// The most edges into a header, which keeps the cost of a question fixed.
const MOST_ENTRANCES: usize = 8;

/// For each counted back edge, how often it can be taken before its loop is left.
pub fn trip_bounds(flow: &Flow) -> HashMap<Edge, u128> {
    with_loops(flow, bounds)
}

/// [`trip_bounds`], and the loops that can be strip-mined, by their back edges.
pub fn bounds_and_countdowns<'c>(
    flow: &Flow<'c>,
) -> (HashMap<Edge, u128>, HashMap<Edge, Countdown<'c>>) {
    with_loops(flow, |loops| {
        let countdowns = flow.graph.edges().filter_map(|edge| loops.countdown(edge));
        (bounds(loops), countdowns.collect())
    })
}

/// The most trips of an `scf.for` that counts up to the lesser of a constant and something else, as
/// a strip does.
pub fn capped_trips(looping: Op) -> Option<u128> {
    let [lower, upper, step] =
        looping.is("scf.for").then(|| [0, 1, 2].map(|n| uncopied(looping.operand(n))))?;
    let Term::Binary(Operator::Minimum(Sign::Unsigned), _, cap) = Term::of(upper) else {
        return None;
    };
    u128::try_from(constant(cap)?)
        .ok()
        .filter(|_| constant(lower) >= Some(0) && constant(step) == Some(1))
}

fn with_loops<'c, R>(flow: &Flow<'c>, work: impl FnOnce(&Loops<'_, 'c>) -> R) -> R {
    let tree = DominatorTree::new(&flow.graph);
    let dominates = tree.dominance();
    work(&Loops::new(&Facts::new(flow, &dominates)))
}

fn bounds(loops: &Loops) -> HashMap<Edge, u128> {
    let (facts, flow, mut bounds) = (loops.facts, loops.facts.flow, HashMap::new());
    for test in &facts.tests {
        let Some(variable) = loops.variable_in(test.left, &mut Fuel::new()) else { continue };
        let latch = flow.graph.source(variable.back_edge);
        if test.edge != variable.back_edge && !facts.leads_to(test.edge, latch) {
            continue;
        }
        let trips = (loops.by_stepping(test, variable))
            .or_else(|| by_trying(test, variable))
            .or_else(|| loops.by_shifting(test, variable));
        if let Some(trips) = trips {
            let known = bounds.entry(variable.back_edge).or_insert(trips);
            *known = trips.min(*known);
        }
    }
    bounds
}

/// An argument of the header of a loop that has one back edge.
struct Variable<'c> {
    value: Value<'c>,
    header: Node,
    back_edge: Edge,
    /// What the edges from outside pass, each value once.
    starts: SmallVec<[Value<'c>; 1]>,
    /// What the back edge passes.
    next: Value<'c>,
}

struct Loops<'a, 'c> {
    facts: &'a Facts<'a, 'c>,
    variables: HashMap<Value<'c>, Variable<'c>>,
}

impl<'a, 'c> Loops<'a, 'c> {
    fn new(facts: &'a Facts<'a, 'c>) -> Self {
        let mut loops = Self { facts, variables: HashMap::new() };
        facts.flow.graph.nodes().for_each(|node| _ = loops.add_variables(node));
        loops
    }

    fn add_variables(&mut self, header: Node) -> Option<()> {
        let flow = self.facts.flow;
        let incoming = flow.graph.incoming(header);
        let (back, outer): (SmallVec<[Edge; 2]>, SmallVec<[Edge; 2]>) =
            incoming.iter().copied().partition(|&edge| self.facts.comes_back(edge));
        let (&[back_edge], 1..=MOST_ENTRANCES) = (&back[..], outer.len()) else { return None };
        let arguments = flow.blocks[header].arguments();
        let passed = |edge: Edge| {
            let (branch, successor) = flow.branches[edge];
            let positions = branch.forwarded_operands(successor)?;
            (positions.len() == arguments.len())
                .then(|| Vec::from_iter(branch.operands_at(positions).map(uncopied)))
        };
        let entering: Vec<Vec<Value>> = outer.into_iter().map(passed).collect::<Option<_>>()?;
        for (position, (value, next)) in arguments.clone().zip(passed(back_edge)?).enumerate() {
            let mut starts: SmallVec<_> = entering.iter().map(|values| values[position]).collect();
            starts.dedup();
            self.variables.insert(value, Variable { value, header, back_edge, starts, next });
        }
        Some(())
    }

    /// The variable of the innermost loop among those that `value` is computed from.
    fn variable_in(&self, value: Value<'c>, fuel: &mut Fuel) -> Option<&Variable<'c>> {
        self.variables.get(&value).or_else(|| {
            let operands = fuel.look_at(value).operands();
            let variables = operands.filter_map(|operand| self.variable_in(operand, fuel));
            variables.max_by_key(|variable| variable.header)
        })
    }

    /// Whether `value` is the same on every trip of the loop of `header`.
    fn is_invariant(&self, value: Value<'c>, header: Node, fuel: &mut Fuel) -> bool {
        let block = value.defining_block().or_else(|| Some(value.defining_op()?.block()));
        let node = block.and_then(|block| self.facts.flow.node_of(block));
        if node.is_none_or(|node| !(self.facts.dominates)(header, node)) {
            return true;
        }
        match fuel.look_at(value) {
            Term::Opaque => false,
            term => term.operands().all(|operand| self.is_invariant(operand, header, fuel)),
        }
    }

    fn start_of(&self, variable: &Variable<'c>) -> Option<Range> {
        let range = |&start| self.facts.range(start, variable.header, &mut Fuel::new());
        variable.starts.iter().map(range).reduce(|one, other| Some(one?.union(other?)))?
    }

    /// `value` as a counter that follows `variable`.
    fn counter(
        &self,
        value: Value<'c>,
        variable: &Variable<'c>,
        fuel: &mut Fuel,
    ) -> Option<Counter> {
        let (width, offset) = (width_of(value)?, Offset::of(value));
        let mut counter = if offset.base == variable.value {
            let step =
                Some(Offset::of(variable.next)).filter(|step| step.base == variable.value)?;
            Counter {
                start: self.start_of(variable)?,
                step: step.amount,
                never_wraps: step.never_wraps,
            }
        } else if let Term::Resize(sign, operand) = fuel.look_at(offset.base) {
            let inner = self.counter(operand, variable, fuel)?;
            let never_wraps = match width.cmp(&inner.start.width) {
                std::cmp::Ordering::Less => [false; 2],
                std::cmp::Ordering::Equal => inner.never_wraps,
                _ if inner.stays_within(sign) => [true, sign == Sign::Unsigned],
                _ => return None,
            };
            Counter { start: inner.start.resized(width, sign), never_wraps, ..inner }
        } else {
            return None;
        };
        counter.start = counter.start.plus(Range::constant(width, offset.amount));
        let step = Sign::Signed.read(width, counter.step);
        let never_wraps = [0, 1].map(|sign| {
            counter.never_wraps[sign] && offset.never_wraps[sign] && step == counter.step
        });
        Some(Counter { step, never_wraps, ..counter })
    }

    fn by_stepping(&self, test: &Test<'c>, variable: &Variable<'c>) -> Option<u128> {
        let header = variable.header;
        let counter = self.counter(test.left, variable, &mut Fuel::new())?;
        let range = self.facts.right_range(test, header, &mut Fuel::new())?;
        let distance = range.plus(counter.start.times(-1));
        let distance = match test.right {
            Operand::Number(_) => Some(distance),
            Operand::Value(limit) if self.is_invariant(limit, header, &mut Fuel::new()) => {
                let related = self.related_distance(test.left, limit, variable);
                Some(related.map_or(distance, |related| related.tighter(distance)))
            }
            Operand::Value(_) => None,
        };
        counter.passes(test.predicate, Limit { range, distance })
    }

    /// How far `limit` lies beyond the first value of `tested`, if it is computed from that.
    fn related_distance(
        &self,
        tested: Value<'c>,
        limit: Value<'c>,
        variable: &Variable<'c>,
    ) -> Option<Range> {
        let (tested, width) = (Offset::of(tested), width_of(limit)?);
        let (&[start], true) = (&variable.starts[..], tested.base == variable.value) else {
            return None;
        };
        let range = |value| self.facts.range(value, variable.header, &mut Fuel::new());
        let (from, to) = (Offset::of(start), Offset::of(limit));
        let between = match Term::of(to.base) {
            _ if to.base == from.base => Range::constant(width, 0),
            Term::Binary(Operator::Add, one, other) if one == from.base => range(other)?,
            Term::Binary(Operator::Add, one, other) if other == from.base => range(one)?,
            _ => return None,
        };
        Some(between.plus(Range::constant(width, to.amount - from.amount - tested.amount)))
    }

    /// A value that is shifted on each trip settles within as many trips as it has bits.
    fn by_shifting(&self, test: &Test<'c>, variable: &Variable<'c>) -> Option<u128> {
        let Term::Binary(operator, shifted, amount) = Term::of(variable.next) else { return None };
        let width = width_of(shifted)?;
        let settled: &[i128] = match operator {
            Operator::ShiftRight(Sign::Signed)
                if self.start_of(variable)?.read(Sign::Signed).0 < 0 =>
            {
                &[0, -1]
            }
            Operator::ShiftRight(_) | Operator::ShiftLeft => &[0],
            _ => return None,
        };
        let fails = |&value: &i128| holds_for(test, variable, value) == Some(false);
        let moves = constant(amount).is_some_and(|amount| (1..width.into()).contains(&amount));
        (shifted == variable.value && moves && settled.iter().all(fails)).then_some(width.into())
    }
}

fn by_trying<'c>(test: &Test<'c>, variable: &Variable<'c>) -> Option<u128> {
    let &[start] = &variable.starts[..] else { return None };
    let mut value = constant(start)?;
    for trips in 0..MOST_TRIED {
        if !holds_for(test, variable, value)? {
            return Some(trips);
        }
        value = evaluate(variable.next, (variable.value, value), &mut Fuel::new())?;
    }
    None
}

/// The outcome of `test`, if the value of `variable` decides it.
fn holds_for<'c>(test: &Test<'c>, variable: &Variable<'c>, value: i128) -> Option<bool> {
    let of = |side| evaluate(side, (variable.value, value), &mut Fuel::new());
    let right = match test.right {
        Operand::Value(right) => of(right)?,
        Operand::Number(number) => number,
    };
    Some(test.predicate.holds(width_of(test.left)?, of(test.left)?, right))
}
