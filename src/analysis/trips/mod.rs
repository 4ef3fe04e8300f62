//! Bounds the trips of loops.
//!
//! A loop of branches is counted if it has one back edge, and each trip must pass a test that cannot hold for
//! ever. The tested value is an argument of the header that steps by a constant, one that is
//! shifted until nothing is left, or one whose first hundred values can be worked out.
//!
//! The search starts from each branch, not from each loop, and every question has a fixed amount of
//! fuel. So the time is linear however deeply loops nest. Whatever is not understood has no bound.

mod countdown;
mod counter;
mod facts;

pub use countdown::Countdown;
use counter::{Counter, Limit};
use facts::Facts;
use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::{
    graph::{DominatorTree, Edge, Node},
    model::{
        Counting, Flow, Fuel, Interval, Offset, Operator, Side, Sign, Term, Test, constant,
        constant_integer, home_of, uncopied, width_of,
    },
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

/// The most trips of a structured loop: its constant count, or failing that a cap on its limit, as a
/// strip has, or what its counter can count.
fn structured_trips(looping: Op) -> Option<u128> {
    let by_cap = || {
        let Counting { lower, upper, step, .. } = Counting::of(looping)?;
        let Term::Binary(Operator::Minimum(Sign::Unsigned), _, cap) = Term::of(uncopied(upper))
        else {
            return None;
        };
        let counts_up = constant(uncopied(lower)) >= Some(0) && constant(uncopied(step)) == Some(1);
        u128::try_from(constant(cap)?).ok().filter(|_| counts_up)
    };
    let by_type = || Some(1u128.checked_shl(looping.loop_counter()?.ty().integer_width()?)? - 1);
    // A count that follows from how two variables are related would be out of the verifier's sight
    // once the loop is lowered.
    let mut bounds =
        looping.operands().take(looping.operand_count().saturating_sub(looping.results().len()));
    let is_fixed = bounds.all(|bound| constant_integer(bound).is_some());
    looping.trip_count().filter(|_| is_fixed).map(u128::from).or_else(by_cap).or_else(by_type)
}

fn with_loops<'c, R>(flow: &Flow<'c>, work: impl FnOnce(&Loops<'_, 'c>) -> R) -> R {
    let tree = DominatorTree::new(&flow.graph);
    let dominates = tree.dominance();
    work(&Loops::new(&Facts::new(flow, &dominates)))
}

fn bounds(loops: &Loops) -> HashMap<Edge, u128> {
    let (facts, flow, mut bounds) = (loops.facts, loops.facts.flow, HashMap::new());
    for edge in
        flow.graph.edges().filter(|&edge| flow.arm(edge).is_none() && facts.comes_back(edge))
    {
        bounds.extend(structured_trips(flow.looping(edge)).map(|trips| (edge, trips)));
    }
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
        let passed = |edge| -> Option<Vec<_>> {
            (0..flow.defined(header).len())
                .map(flow.passed_to(edge))
                .map(|it| it.map(uncopied))
                .collect()
        };
        let entering: Vec<Vec<Value>> = outer.into_iter().map(passed).collect::<Option<_>>()?;
        for (position, (value, next)) in
            flow.defined(header).into_iter().zip(passed(back_edge)?).enumerate()
        {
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
        let node = self.facts.flow.node_of(home_of(value));
        if node.is_none_or(|node| !(self.facts.dominates)(header, node)) {
            return true;
        }
        match fuel.look_at(value) {
            Term::Opaque => false,
            term => term.operands().all(|operand| self.is_invariant(operand, header, fuel)),
        }
    }

    fn start_of(&self, variable: &Variable<'c>) -> Option<Interval> {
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
            let Offset { amount, never_wraps, .. } = step;
            Counter { start: self.start_of(variable)?, step: amount, never_wraps }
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
        counter.start = counter.start.plus(Interval::constant(width, offset.amount));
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
            Side::Number(_) => Some(distance),
            Side::Value(limit) if self.is_invariant(limit, header, &mut Fuel::new()) => {
                let related = self.related_distance(test.left, limit, variable);
                Some(related.map_or(distance, |related| related.tighter(distance)))
            }
            Side::Value(_) => None,
        };
        counter.passes(test.predicate, Limit { range, distance })
    }

    /// How far `limit` lies beyond the first value of `tested`, if it is computed from that.
    fn related_distance(
        &self,
        tested: Value<'c>,
        limit: Value<'c>,
        variable: &Variable<'c>,
    ) -> Option<Interval> {
        let (tested, width) = (Offset::of(tested), width_of(limit)?);
        let (&[start], true) = (&variable.starts[..], tested.base == variable.value) else {
            return None;
        };
        let range = |value| self.facts.range(value, variable.header, &mut Fuel::new());
        let (from, to) = (Offset::of(start), Offset::of(limit));
        let between = match Term::of(to.base) {
            _ if to.base == from.base => Interval::constant(width, 0),
            Term::Binary(Operator::Add, one, other) if one == from.base => range(other)?,
            Term::Binary(Operator::Add, one, other) if other == from.base => range(one)?,
            _ => return None,
        };
        Some(between.plus(Interval::constant(width, to.amount - from.amount - tested.amount)))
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
        value =
            evaluate(variable.next, (variable.value, value), &mut Fuel::new())?.as_constant()?;
    }
    None
}

/// What `value` can be, once one value is `given`.
fn evaluate<'c>(value: Value<'c>, given: (Value<'c>, i128), fuel: &mut Fuel) -> Option<Interval> {
    if value == given.0 {
        return Some(Interval::constant(width_of(value)?, given.1));
    }
    fuel.look_at(value).evaluate(value, |operand| evaluate(operand, given, fuel))
}

/// The outcome of `test`, if the value of `variable` decides it.
fn holds_for<'c>(test: &Test<'c>, variable: &Variable<'c>, value: i128) -> Option<bool> {
    let of = |side| evaluate(side, (variable.value, value), &mut Fuel::new());
    let left = of(test.left)?;
    let right = test.right.evaluate(left.width, of)?;
    Some(test.predicate.holds(left.width, left.as_constant()?, right.as_constant()?))
}
