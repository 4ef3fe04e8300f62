//! Bounds the trips of loops, with none of placement's code. It must find each bound that placement
//! finds, so it is given more fuel.
//!
//! A test that every trip passes confines an argument of the header. If that steps by a constant,
//! it can take only so many steps inside those confines. Otherwise the loop is run on the set of its
//! values, until the test can no longer hold.

use std::cmp::Ordering::Greater;

use gc_mlir_dialects::ir::Value;
use hashbrown::{HashMap, HashSet};

use crate::{
    graph::{Edge, Node},
    model::{
        Counting, Dialect, Flow, Fuel, Interval, Meaning, Offset, Operator::Add, Predicate, Side,
        Sign, Term, Test, home_of, most_work, uncopied, width_of,
    },
};

const FUEL: u32 = 4 * Fuel::FULL;
const MOST_GUARDS: usize = 32;
const MOST_TRIPS_RUN: u128 = 100;

struct Variable<'c> {
    value: Value<'c>,
    header: Node,
    back_edge: Edge,
    starts: Vec<Value<'c>>,
    next: Value<'c>,
}

/// The values `start`, `start + step` and so on. To wrap around under a sign that is among the
/// `walls` makes poison, on which no loop may branch.
struct Progression {
    start: Interval,
    step: i128,
    walls: [bool; 2],
}

struct Prover<'a, 'c> {
    flow: &'a Flow<'c>,
    dominates: &'a dyn Fn(Node, Node) -> bool,
    /// The tests on the edges that are the only way into their target.
    guards: HashMap<Value<'c>, Vec<Test<'c>>>,
}

/// For each back edge that has a bound, how often in a row it can be taken.
pub fn bounds(flow: &Flow, dominates: &dyn Fn(Node, Node) -> bool) -> HashMap<Edge, u128> {
    let (graph, tests) = (&flow.graph, flow.tests());
    let mut prover = Prover { flow, dominates, guards: HashMap::new() };
    let (mut entrances, mut variables) = (HashSet::new(), HashMap::new());
    let comes_back = |edge| dominates(graph.target(edge), graph.source(edge));
    for header in graph.nodes() {
        let (back, outer): (Vec<_>, Vec<_>) =
            graph.incoming(header).iter().partition(|&&it| comes_back(it));
        entrances.extend(outer.first().copied().filter(|_| outer.len() == 1));
        let [back_edge] = back[..] else { continue };
        for (position, value) in flow.defined(header).into_iter().enumerate() {
            let passed = |&edge: &Edge| flow.passed_to(edge)(position).map(uncopied);
            let starts: Option<_> = outer.iter().map(passed).collect();
            if let Some((starts, next)) = starts.zip(passed(&back_edge)) {
                variables.insert(value, Variable { value, header, back_edge, starts, next });
            }
        }
    }
    for &test in tests.iter().filter(|test| entrances.contains(&test.edge)) {
        prover.guards.entry(test.left).or_default().push(test);
    }
    let structured = graph.edges().filter(|&edge| flow.arm(edge).is_none() && comes_back(edge));
    let mut bounds =
        HashMap::from_iter(structured.filter_map(|it| Some((it, prover.structured(it)?))));
    for test in &tests {
        let (mut open, mut fuel) = (vec![test.left], Fuel(FUEL));
        while let Some(value) = open.pop() {
            let Some(variable @ &Variable { back_edge, .. }) = variables.get(&value) else {
                open.extend(fuel.look_at(value).operands());
                continue;
            };
            let is_ahead = dominates(graph.target(test.edge), graph.source(back_edge));
            let is_passed = test.edge == back_edge || (is_ahead && entrances.contains(&test.edge));
            if is_passed && let Some(trips) = prover.bound(test, variable) {
                let known = bounds.entry(back_edge).or_insert(trips);
                *known = trips.min(*known);
            }
        }
    }
    bounds
}

impl<'c> Prover<'_, 'c> {
    fn structured(&self, edge: Edge) -> Option<u128> {
        let (looping, header) = (self.flow.looping(edge), self.flow.graph.target(edge));
        let by_limits = || {
            let Counting { lower, upper, step, sign } = Counting::of(looping)?;
            let [lower, upper, step] =
                [lower, upper, step].map(|it| Some(self.fixed(uncopied(it), header)?.read(sign)));
            Some(((upper?.1 - lower?.0).max(0) as u128).div_ceil(step?.0.max(1) as u128))
        };
        let by_type = || Some(most_work(looping.loop_counter()?.ty().integer_width()?));
        let stated = if self.flow.is_loop(edge) { looping.trip_count() } else { Some(0) };
        [stated.map(u128::from), by_limits(), by_type()].into_iter().flatten().min()
    }

    /// What `value` can be in the loop of `header`, if one value is `given`.
    fn range(
        &self,
        value: Value<'c>,
        header: Node,
        given: Option<(Value<'c>, Interval)>,
        fuel: &mut Fuel,
    ) -> Option<Interval> {
        if let Some((_, range)) = given.filter(|given| given.0 == value) {
            return Some(range);
        }
        let unguarded = |value, fuel: &mut Fuel| {
            fuel.look_at(value).evaluate(value, |it| self.range(it, header, given, fuel))
        };
        let (range, graph) = (unguarded(value, fuel)?, &self.flow.graph);
        let all = self.guards.get(&value).map_or(&[][..], Vec::as_slice);
        let earlier = &all[..all.partition_point(|test| graph.source(test.edge) < header)];
        let mut guards = Vec::new();
        for test in earlier.iter().rev().take(MOST_GUARDS) {
            if (self.dominates)(graph.target(test.edge), header) && fuel.burn() {
                let right = test.right.evaluate(range.width, |it| unguarded(it, fuel));
                guards.extend(right.map(|right| (test.predicate, right)));
            }
        }
        Some(range.guarded(&guards))
    }

    fn fixed(&self, value: Value<'c>, header: Node) -> Option<Interval> {
        self.range(value, header, None, &mut Fuel(FUEL))
    }

    fn is_invariant(&self, value: Value<'c>, header: Node, fuel: &mut Fuel) -> bool {
        self.flow.node_of(home_of(value)).is_none_or(|home| !(self.dominates)(header, home))
            || match fuel.look_at(value) {
                Term::Opaque => false,
                term => term.operands().all(|operand| self.is_invariant(operand, header, fuel)),
            }
    }

    fn bound(&self, test: &Test<'c>, variable: &Variable<'c>) -> Option<u128> {
        let starts = variable.starts.iter().map(|&start| self.fixed(start, variable.header));
        let start = starts.reduce(|one, other| Some(one?.union(other?)))??;
        let stepping = self.by_stepping(test, variable, start);
        let running = || self.by_running(test, variable, start, stepping.unwrap_or(u128::MAX));
        running().or(stepping).or_else(|| self.as_lowered_loop(test, variable))
    }

    /// A bound below `known`.
    fn by_running(
        &self,
        test: &Test<'c>,
        variable: &Variable<'c>,
        mut range: Interval,
        known: u128,
    ) -> Option<u128> {
        let of = |value, range| {
            self.range(value, variable.header, Some((variable.value, range)), &mut Fuel(FUEL))
        };
        let may_pass = |range: Interval| {
            let sides = of(test.left, range).and_then(|left| {
                Some((left, test.right.evaluate(left.width, |it| of(it, range))?))
            });
            sides.is_none_or(|(left, right)| test.predicate.may_hold(left, right))
        };
        for trips in 0..known.min(MOST_TRIPS_RUN) {
            // What is shifted right ends as 0 or as -1, and a test may be decided for each alone.
            let (low, high) = range.read(Sign::Signed);
            let ends = [low, high].map(|it| Interval::constant(range.width, it));
            let parts = if high - low > 1 { [range; 2] } else { ends };
            if !parts.into_iter().any(may_pass) {
                return Some(trips);
            }
            range = of(variable.next, range).filter(|&next| next != range)?;
        }
        None
    }

    fn progression(
        &self,
        value: Value<'c>,
        variable: &Variable<'c>,
        start: Interval,
        fuel: &mut Fuel,
    ) -> Option<Progression> {
        let (width, [offset, next]) = (width_of(value)?, [value, variable.next].map(Offset::of));
        let Progression { start, step, walls } = match fuel.look_at(offset.base) {
            Term::Resize(sign, operand) => {
                let inner = self.progression(operand, variable, start, fuel)?;
                // An extension goes on stepping only if its operand cannot wrap.
                let walls = match width.cmp(&inner.start.width) {
                    Greater => inner.has_wall(sign).then_some([true, sign == Sign::Unsigned])?,
                    order => inner.walls.map(|wall| wall && order.is_eq()),
                };
                Progression { start: inner.start.resized(width, sign), walls, ..inner }
            }
            _ if [offset.base, next.base] != [variable.value; 2] => return None,
            _ => Progression { start, step: next.amount, walls: next.never_wraps },
        };
        let own = Sign::Signed.read(width, step);
        let walls = [0, 1].map(|sign| walls[sign] && offset.never_wraps[sign] && own == step);
        let start = start.plus(Interval::constant(width, offset.amount));
        (own != 0).then_some(Progression { start, step: own, walls })
    }

    fn by_stepping(
        &self,
        test: &Test<'c>,
        variable: &Variable<'c>,
        start: Interval,
    ) -> Option<u128> {
        let tested = self.progression(test.left, variable, start, &mut Fuel(FUEL))?;
        let (width, stride, aligned) =
            (tested.start.width, tested.step.abs(), tested.step.trailing_zeros());
        let limit = test.right.evaluate(width, |it| self.fixed(it, variable.header))?;
        let confines = Interval::full(width).restricted(test.predicate, limit);
        let ahead =
            |(low, high): (i128, i128)| if tested.step > 0 { (low, high) } else { (-high, -low) };
        let within = |sign: Sign| {
            let (first, zeros) =
                (ahead(tested.start.read(sign)).0, tested.start.zeros.min(aligned));
            let last = ahead(confines.read(sign)).1 >> zeros << zeros;
            let cannot_jump_back_in =
                last + stride <= ahead(sign.limits(width)).1 || tested.has_wall(sign);
            cannot_jump_back_in.then(|| ((last - first).div_euclid(stride) + 1).max(0))
        };
        // A limit that stays as it is, is met or left behind.
        let meeting = || {
            let plain = limit.plus(tested.start.times(-1));
            let distance = self.distance(test, variable, plain)?.times(tested.step.signum());
            let (least, greatest) = distance.read(Sign::Unsigned);
            match test.predicate {
                Predicate::Equal => Some(1),
                Predicate::Order { or_equal: true, .. } => None,
                _ if distance.zeros < aligned => None,
                _ if stride == 1 << aligned || (least == greatest && least % stride == 0) => {
                    Some(greatest / stride)
                }
                _ => Some((1 << (width - aligned)) - 1),
            }
        };
        let bounds = [within(Sign::Signed), within(Sign::Unsigned), meeting()];
        bounds.into_iter().flatten().min().map(|trips| trips as u128)
    }

    /// How far the limit of `test` is from the first value tested, if it stays as it is. The ranges
    /// of the two give the `plain` answer, but the limit may be computed from that value.
    fn distance(
        &self,
        test: &Test<'c>,
        variable: &Variable<'c>,
        plain: Interval,
    ) -> Option<Interval> {
        let Side::Value(limit) = test.right else { return Some(plain) };
        let [tested, from, to] = [test.left, variable.starts[0], limit].map(Offset::of);
        let has_one_start = variable.starts.iter().all(|&it| it == variable.starts[0]);
        let between = match Term::of(to.base) {
            _ if tested.base != variable.value || !has_one_start => None,
            _ if to.base == from.base => Some(Interval::constant(plain.width, 0)),
            Term::Binary(Add, start, more) if start == from.base => {
                self.fixed(more, variable.header)
            }
            Term::Binary(Add, more, start) if start == from.base => {
                self.fixed(more, variable.header)
            }
            _ => None,
        };
        let amount = Interval::constant(plain.width, to.amount - from.amount - tested.amount);
        self.is_invariant(limit, variable.header, &mut Fuel(FUEL))
            .then(|| between.map_or(plain, |it| it.plus(amount).tighter(plain)))
    }

    /// An `scf.for` promises that its step is positive and does not wrap, which upstream's lowering
    /// leaves no trace of. So a loop of just that shape is taken to keep the promise.
    fn as_lowered_loop(&self, test: &Test<'c>, variable: &Variable<'c>) -> Option<u128> {
        let Predicate::Order { sign, less: true, or_equal: false } = test.predicate else {
            return None;
        };
        let Term::Binary(Add, counter, step) = Term::of(variable.next) else { return None };
        let is_fixed = |value| self.is_invariant(value, variable.header, &mut Fuel(FUEL));
        let has_shape = [test.left, counter] == [variable.value; 2]
            && self.flow.graph.source(test.edge) == variable.header
            && self.flow.branch(test.edge).0.dialect() == Dialect::Core
            && matches!(test.right, Side::Value(limit) if is_fixed(limit) && is_fixed(step));
        let step = self.fixed(step, variable.header)?;
        (has_shape && step.read(sign).1 > 0).then(|| most_work(step.width))
    }
}

impl Progression {
    /// What rises from zero meets the signed wall before the unsigned one.
    fn has_wall(&self, sign: Sign) -> bool {
        let rises_from_zero = self.step > 0 && self.start.read(Sign::Signed).0 >= 0;
        self.walls[sign as usize] || (self.walls[Sign::Signed as usize] && rises_from_zero)
    }
}
