//! Whether a value may be fresh, stale or both.
//!
//! Block arguments, offsets and casts pass a stale value along without using it. An age only ever
//! gains bits, so the propagation ends.

use cranelift_entity::EntityRef;
use gc_mlir_dialects::ir::Value;
use hashbrown::HashMap;

use super::{
    horizon::{Horizon, Time},
    subject::{Step, Subject},
};
use crate::graph::{Graph, Node};

/// A value that a statepoint has made stale, and the time of that statepoint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Crossing<'c> {
    pub value: Value<'c>,
    pub statepoint: Time,
}

/// What a value may be. With nothing set, it is made of null alone.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Age<'c> {
    pub fresh: bool,
    pub stale: Option<Crossing<'c>>,
    /// It is stale on some paths and fresh on others.
    pub poisoned: bool,
    /// It is made from a constant other than null.
    pub constant: bool,
}

impl Age<'_> {
    pub const NULL: Self = Self { fresh: false, stale: None, poisoned: false, constant: false };
    pub const FRESH: Self = Self { fresh: true, ..Self::NULL };
    pub const CONSTANT: Self = Self { constant: true, ..Self::NULL };

    /// Whether it never moves.
    pub fn is_fixed(self) -> bool {
        !self.fresh && self.stale.is_none()
    }

    fn or(self, other: Self) -> Self {
        let (fresh, stale) = (self.fresh || other.fresh, self.stale.or(other.stale));
        Self {
            fresh,
            stale,
            poisoned: self.poisoned || other.poisoned || (fresh && stale.is_some()),
            constant: self.constant || other.constant,
        }
    }
}

/// Where the results of an op get their age from.
pub enum Source<'c> {
    Own(Age<'c>),
    /// Its operands. A stale one is no fault here, and makes the result stale.
    Passed,
    /// Its operands, which it uses: the result is fresh unless they are all constants.
    Used,
    /// These values, which a statepoint has taken. It is stale once its operand, the token, is.
    Relocated([Value<'c>; 2]),
}

struct Entry<'c> {
    value: Value<'c>,
    defined: Time,
    age: Age<'c>,
}

pub struct Ages<'c> {
    numbers: HashMap<Value<'c>, usize>,
    entries: Vec<Entry<'c>>,
}

/// What goes from one value to another.
#[derive(Clone, Copy)]
enum Link {
    All,
    /// Whether it moves. It has been used, so what comes of it is fresh.
    Movement,
    Staleness,
}

impl<'c> Ages<'c> {
    /// Finds the ages of the `tracked` values.
    pub fn new(
        subject: &Subject<'_, 'c>,
        tracked: impl Fn(Value<'c>) -> bool,
        source: impl Fn(Step<'c>) -> Source<'c>,
    ) -> Self {
        let mut ages = Self { numbers: HashMap::new(), entries: Vec::new() };
        let (flow, mut ends, mut links) = (&subject.flow, Vec::new(), Vec::new());
        let mut link = |from: usize, to: usize, link: Link, horizon: Horizon| {
            ends.push((Node::new(from), Node::new(to)));
            links.push((link, horizon));
        };
        for &run in &subject.order {
            let is_merge = flow.graph.incoming(run).iter().any(|&edge| flow.arm(edge).is_some());
            let age = if is_merge { Age::NULL } else { Age::FRESH };
            for value in flow.defined(run).into_iter().filter(|&value| tracked(value)) {
                ages.define(value, subject.times(run).start, age);
            }
            let steps = subject.steps_of(run).iter().filter(|step| !step.op.has_regions());
            let results =
                steps.flat_map(|&step| step.op.results().map(move |result| (step, result)));
            for (step, result) in results.filter(|entry| tracked(entry.1)) {
                let (age, how, taken) = match source(step) {
                    Source::Own(age) => (age, None, None),
                    Source::Passed => (Age::NULL, Some(Link::All), None),
                    Source::Used => (Age::NULL, Some(Link::Movement), None),
                    Source::Relocated(taken) => (Age::NULL, Some(Link::Staleness), Some(taken)),
                };
                let number = ages.define(result, step.time, age);
                let operands = step.op.operands().map_while(|operand| Some((operand, how?)));
                for (from, how) in
                    operands.chain(taken.into_iter().flatten().map(|it| (it, Link::Movement)))
                {
                    ages.numbers.get(&from).inspect(|&&from| link(from, number, how, step.horizon));
                }
            }
        }
        for edge in flow.graph.edges().filter(|&edge| flow.arm(edge).is_some()) {
            let (horizon, passed) =
                (subject.exit_horizon(flow.graph.source(edge)), flow.passed_to(edge));
            for (position, argument) in flow.blocks[flow.graph.target(edge)].arguments().enumerate()
            {
                let input = passed(position).map(|input| ages.numbers.get(&input));
                match (ages.numbers.get(&argument), input) {
                    (Some(&to), Some(Some(&from))) => link(from, to, Link::All, horizon),
                    // The branch makes it.
                    (Some(&to), None) => ages.entries[to].age.fresh = true,
                    _ => {}
                }
            }
        }
        ages.propagate(&Graph::new(ages.entries.len(), ends), &links);
        ages
    }

    fn define(&mut self, value: Value<'c>, defined: Time, age: Age<'c>) -> usize {
        self.numbers.insert(value, self.entries.len());
        self.entries.push(Entry { value, defined, age });
        self.entries.len() - 1
    }

    fn propagate(&mut self, graph: &Graph, links: &[(Link, Horizon)]) {
        let mut open: Vec<usize> = (0..self.entries.len()).rev().collect();
        while let Some(from) = open.pop() {
            for &edge in graph.outgoing(Node::new(from)) {
                let ((link, horizon), to) = (links[edge.index()], graph.target(edge).index());
                let whole = self.entries[from].age_at(horizon);
                let arriving = match link {
                    Link::All => whole,
                    Link::Movement => {
                        Age { fresh: !whole.is_fixed(), constant: whole.constant, ..Age::NULL }
                    }
                    Link::Staleness => Age { stale: whole.stale, ..Age::NULL },
                };
                let age = self.entries[to].age.or(arriving);
                if std::mem::replace(&mut self.entries[to].age, age) != age {
                    open.push(to);
                }
            }
        }
    }

    /// The age of a tracked value at a place that has this horizon.
    pub fn at(&self, value: Value<'c>, horizon: Horizon) -> Option<Age<'c>> {
        Some(self.entries[*self.numbers.get(&value)?].age_at(horizon))
    }

    /// When a tracked value is defined.
    pub fn time_of(&self, value: Value<'c>) -> Option<Time> {
        Some(self.entries[*self.numbers.get(&value)?].defined)
    }

    /// Whether `value` is tracked, and never moves.
    pub fn is_fixed(&self, value: Value<'c>) -> bool {
        self.at(value, Horizon::default()).is_some_and(Age::is_fixed)
    }
}

impl<'c> Entry<'c> {
    fn age_at(&self, horizon: Horizon) -> Age<'c> {
        if !self.age.fresh || self.defined >= horizon.time {
            return self.age;
        }
        let crossing = Crossing { value: self.value, statepoint: horizon.statepoint };
        Age { fresh: false, stale: self.age.stale.or(Some(crossing)), ..self.age }
    }
}

/// The stale side of a comparison that a collection could change the result of. Two stale values
/// compare as they did before it, and so does a stale one with null.
pub fn faulty_comparison<'c>(sides: [Age<'c>; 2]) -> Option<Crossing<'c>> {
    let is_wholly_stale = |age: &Age| age.stale.is_some() && !age.poisoned;
    let is_harmless = sides.iter().all(is_wholly_stale) || sides.contains(&Age::NULL);
    sides[0].stale.or(sides[1].stale).filter(|_| !is_harmless)
}
