//! The ranges that follow from the tests on the way to a loop.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::ir::Value;
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::{
    graph::{Edge, Node},
    model::{Flow, Fuel, Interval, Test, width_of},
};

/// How many of the latest tests of a value are looked at.
const MOST_TESTS: usize = 12;

pub struct Facts<'a, 'c> {
    pub flow: &'a Flow<'c>,
    pub dominates: &'a dyn Fn(Node, Node) -> bool,
    pub tests: Vec<Test<'c>>,
    by_value: HashMap<Value<'c>, Vec<Test<'c>>>,
    /// How many edges enter each block, not counting those that come back to it.
    entrances: SecondaryMap<Node, u32>,
}

impl<'a, 'c> Facts<'a, 'c> {
    pub fn new(flow: &'a Flow<'c>, dominates: &'a dyn Fn(Node, Node) -> bool) -> Self {
        let (by_value, entrances) = Default::default();
        let mut facts = Self { flow, dominates, tests: flow.tests(), by_value, entrances };
        for edge in flow.graph.edges() {
            facts.entrances[flow.graph.target(edge)] += u32::from(!facts.comes_back(edge));
        }
        for &test in &facts.tests {
            facts.by_value.entry(test.left).or_default().push(test);
        }
        facts
    }

    /// Whether `edge` is the back edge of a natural loop.
    pub fn comes_back(&self, edge: Edge) -> bool {
        (self.dominates)(self.flow.graph.target(edge), self.flow.graph.source(edge))
    }

    /// Whether every path to `node` takes `edge`.
    pub fn leads_to(&self, edge: Edge, node: Node) -> bool {
        let target = self.flow.graph.target(edge);
        self.entrances[target] == 1 && !self.comes_back(edge) && (self.dominates)(target, node)
    }

    /// The tests of `value` that every path to `node` passes.
    pub fn tests_before(&self, value: Value<'c>, node: Node) -> impl Iterator<Item = &Test<'c>> {
        let all = self.by_value.get(&value).map_or(&[][..], Vec::as_slice);
        let earlier = &all[..all.partition_point(|test| self.flow.graph.source(test.edge) < node)];
        earlier.iter().rev().take(MOST_TESTS).filter(move |test| self.leads_to(test.edge, node))
    }

    /// What the right side of `test` can be, in the loop of `header`.
    pub fn right_range(&self, test: &Test<'c>, header: Node, fuel: &mut Fuel) -> Option<Interval> {
        test.right.evaluate(width_of(test.left)?, |value| self.range(value, header, fuel))
    }

    /// What `value` can be, in the loop of `header`.
    pub fn range(&self, value: Value<'c>, header: Node, fuel: &mut Fuel) -> Option<Interval> {
        let range = self.unguarded_range(value, header, fuel)?;
        let mut guards = SmallVec::<[_; 4]>::new();
        for test in self.tests_before(value, header) {
            // The other side has this test too, so asking for its guards would go round in circles.
            if fuel.burn() {
                let other =
                    test.right.evaluate(range.width, |it| self.unguarded_range(it, header, fuel));
                guards.push((test.predicate, other?));
            }
        }
        Some(range.guarded(&guards))
    }

    fn unguarded_range(&self, value: Value<'c>, header: Node, fuel: &mut Fuel) -> Option<Interval> {
        fuel.look_at(value).evaluate(value, |operand| self.range(operand, header, fuel))
    }
}
