//! What branches and assumptions say about integers, and the ranges that follow from it.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{
    range::{Predicate, Range, Sign},
    terms::{Fuel, Operator, Term, constant, width_of},
};
use crate::ir::uncopied;
use crate::{
    analysis::{Edge, Node},
    place::flow::{Flow, is_switch, is_two_way},
};

/// How many of the latest tests of a value, or of the cases of a switch, are looked at.
const MOST_TESTS: usize = 12;

/// The right side of a test.
#[derive(Clone, Copy)]
pub enum Operand<'c> {
    Value(Value<'c>),
    Number(i128),
}

/// A comparison that holds whenever an edge is taken.
#[derive(Clone, Copy)]
pub struct Test<'c> {
    pub edge: Edge,
    pub left: Value<'c>,
    pub predicate: Predicate,
    pub right: Operand<'c>,
}

pub struct Facts<'a, 'c> {
    pub flow: &'a Flow<'c>,
    pub dominates: &'a dyn Fn(Node, Node) -> bool,
    /// In the order of their edges. A comparison of two values is here both ways round.
    pub tests: Vec<Test<'c>>,
    by_value: HashMap<Value<'c>, Vec<Test<'c>>>,
    /// How many edges enter each block, not counting those that come back to it.
    entrances: SecondaryMap<Node, u32>,
}

impl<'a, 'c> Facts<'a, 'c> {
    pub fn new(flow: &'a Flow<'c>, dominates: &'a dyn Fn(Node, Node) -> bool) -> Self {
        let (tests, by_value, entrances) = Default::default();
        let mut facts = Self { flow, dominates, tests, by_value, entrances };
        for (edge, &(branch, successor)) in &flow.branches {
            facts.entrances[flow.graph.target(edge)] += u32::from(!facts.comes_back(edge));
            if is_two_way(branch) {
                facts.learn(edge, uncopied(branch.operand(0)), successor == 0, &mut Fuel::new());
            } else if is_switch(branch) && successor == 0 {
                facts.learn_default(edge, branch);
            }
            if branch.successors().len() <= 2 {
                let assumptions = branch.block().ops().filter(|op| op.is("llvm.intr.assume"));
                assumptions.for_each(|op| {
                    facts.learn(edge, uncopied(op.operand(0)), true, &mut Fuel::new())
                });
            }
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

    fn add(&mut self, edge: Edge, left: Value<'c>, predicate: Predicate, right: Operand<'c>) {
        if width_of(left).is_some() && constant(left).is_none() {
            let test = Test { edge, left, predicate, right };
            self.tests.push(test);
            self.by_value.entry(left).or_default().push(test);
        }
    }

    fn learn(&mut self, edge: Edge, condition: Value<'c>, truth: bool, fuel: &mut Fuel) {
        let is = |value, truth: bool| constant(value).is_some_and(|bit| (bit != 0) == truth);
        let (parts, truth) = match fuel.look_at(condition) {
            Term::Compare(predicate, left, right) => {
                let predicate = if truth { predicate } else { predicate.negated() };
                self.add(edge, left, predicate, Operand::Value(right));
                return self.add(edge, right, predicate.swapped(), Operand::Value(left));
            }
            Term::Binary(Operator::And, left, right) if truth => (vec![left, right], truth),
            Term::Binary(Operator::Or, left, right) if !truth => (vec![left, right], truth),
            Term::Binary(Operator::Xor, left, right) if is(right, true) => (vec![left], !truth),
            Term::Select([left, right, other]) if truth && is(other, false) => {
                (vec![left, right], truth)
            }
            Term::Select([left, other, right]) if !truth && is(other, true) => {
                (vec![left, right], truth)
            }
            _ => {
                let predicate = if truth { Predicate::Unequal } else { Predicate::Equal };
                return self.add(edge, condition, predicate, Operand::Number(0));
            }
        };
        parts.into_iter().for_each(|part| self.learn(edge, part, truth, fuel));
    }

    fn learn_default(&mut self, edge: Edge, switch: Op<'c>) {
        let cases = (1..switch.successors().len()).take(MOST_TESTS);
        for case in cases.filter_map(|case| switch.case_value(case)?.as_integer()) {
            self.add(
                edge,
                uncopied(switch.operand(0)),
                Predicate::Unequal,
                Operand::Number(case.into()),
            );
        }
    }

    /// The tests of `value` that every path to `node` passes.
    pub fn tests_before(&self, value: Value<'c>, node: Node) -> impl Iterator<Item = &Test<'c>> {
        let all = self.by_value.get(&value).map_or(&[][..], Vec::as_slice);
        let earlier = &all[..all.partition_point(|test| self.flow.graph.source(test.edge) < node)];
        earlier.iter().rev().take(MOST_TESTS).filter(move |test| self.leads_to(test.edge, node))
    }

    /// What the right side of `test` can be, in the loop of `header`.
    pub fn right_range(&self, test: &Test<'c>, header: Node, fuel: &mut Fuel) -> Option<Range> {
        match test.right {
            Operand::Value(value) => self.range(value, header, fuel),
            Operand::Number(number) => Some(Range::constant(width_of(test.left)?, number)),
        }
    }

    /// What `value` can be, in the loop of `header`.
    pub fn range(&self, value: Value<'c>, header: Node, fuel: &mut Fuel) -> Option<Range> {
        let range = self.unguarded_range(value, header, fuel)?;
        let mut guards = SmallVec::<[_; 4]>::new();
        for test in self.tests_before(value, header) {
            // The other side has this test too, so asking for its guards would go round in circles.
            let other = match test.right {
                _ if !fuel.burn() => break,
                Operand::Value(other) => self.unguarded_range(other, header, fuel)?,
                Operand::Number(number) => Range::constant(range.width, number),
            };
            guards.push((test.predicate, other));
        }
        // Twice, since an unsigned guard may only bite after a signed one, or the other way round.
        let guards = guards.iter().chain(&guards);
        Some(guards.fold(range, |range, &(predicate, other)| range.restricted(predicate, other)))
    }

    fn unguarded_range(&self, value: Value<'c>, header: Node, fuel: &mut Fuel) -> Option<Range> {
        let (width, term) = (width_of(value)?, fuel.look_at(value));
        let mut of = |operand| self.range(operand, header, fuel);
        Some(match term {
            Term::Constant(number) => Range::constant(width, number),
            Term::Binary(operator, left, right) => combine(operator, of(left)?, of(right)?),
            Term::Resize(sign, operand) => of(operand)?.resized(width, sign),
            Term::Select([_, yes, no]) => of(yes)?.union(of(no)?),
            Term::Compare(..) | Term::Opaque => {
                promised(value, width).unwrap_or(Range::full(width))
            }
        })
    }
}

/// The `!range` of a load or a call, if it is a single one.
fn promised(value: Value, width: u32) -> Option<Range> {
    let ends = value.defining_op()?.attribute("gc.metadata")?.get("range")?.elements();
    let [low, end] =
        <[i64; 2]>::try_from(Vec::from_iter(ends.filter_map(|e| e.as_integer()))).ok()?;
    let span = Sign::Unsigned.read(width, i128::from(end) - i128::from(low) - 1);
    Some(Range::between(width, low.into(), i128::from(low) + span))
}

fn combine(operator: Operator, left: Range, right: Range) -> Range {
    let (width, known) = (left.width, right.as_constant());
    // For an operator that keeps the order of its operands.
    let by_ends = |sign, (low, high): (i128, i128)| {
        let apply = |x, y| operator.apply(width, x, y);
        Some(Range::between(width, apply(left.read(sign).0, low)?, apply(left.read(sign).1, high)?))
    };
    let (_, right_most) = right.read(Sign::Unsigned);
    let range = match (operator, known) {
        (Operator::Add, _) => Some(left.plus(right)),
        (Operator::Subtract, _) => Some(left.plus(right.times(-1))),
        (Operator::Multiply, Some(factor)) => Some(left.times(factor)),
        (Operator::ShiftLeft, Some(shift @ 0..64)) => Some(left.times(1 << shift)),
        (Operator::ShiftRight(sign) | Operator::Divide(sign), Some(number @ 1..)) => {
            by_ends(sign, (number, number))
        }
        (Operator::Minimum(sign) | Operator::Maximum(sign), _) => by_ends(sign, right.read(sign)),
        (Operator::Remainder(Sign::Unsigned), _) => Some(Range::between(width, 0, right_most - 1)),
        (Operator::And, _) => {
            let (low, high) = left.read(Sign::Unsigned);
            // A mask that keeps all of the value but its low bits rounds it down.
            let rounds_down = |mask: &i128| {
                let kept = (mask >> right.zeros).trailing_ones() + right.zeros;
                high.checked_shr(kept).is_none_or(|lost| lost == 0)
            };
            let range = match known.filter(rounds_down) {
                Some(mask) => Range::between(width, low & mask, high & mask),
                None => Range::between(width, 0, high.min(right_most)),
            };
            Some(range.with_zeros(left.zeros.max(right.zeros)))
        }
        _ => None,
    };
    range.unwrap_or(Range::full(width))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::{super::range::testing::*, *};

    fn any_operator() -> impl Strategy<Value = Operator> {
        use Operator::*;
        let signed = [Divide, Remainder, ShiftRight, Minimum, Maximum];
        let signed = signed.into_iter().flat_map(|operator| Sign::BOTH.map(operator));
        select(Vec::from_iter(signed.chain([Add, Subtract, Multiply, And, Or, Xor, ShiftLeft])))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(100_000))]

        #[test]
        fn a_result_lies_in_its_range(
            (left, x) in any_member(), (right, y) in any_member(), operator in any_operator(),
        ) {
            if let Some(result) = operator.apply(WIDTH, x, y) {
                prop_assert!(has(combine(operator, left, right), result));
            }
        }
    }
}
