//! What the taking of an edge says about integers.

use gc_mlir_dialects::ir::Value;

use crate::{
    graph::Edge,
    model::{
        Flow, Fuel, Interval, Kind, Meaning, Predicate, Term, constant, implied, uncopied, width_of,
    },
};

/// How many cases of a switch are looked at.
const MOST_CASES: usize = 12;

/// The right side of a test.
#[derive(Clone, Copy)]
pub enum Side<'c> {
    Value(Value<'c>),
    Number(i128),
}

impl<'c> Side<'c> {
    /// What it can be, given what a value can be.
    pub fn evaluate(
        self,
        width: u32,
        of: impl FnOnce(Value<'c>) -> Option<Interval>,
    ) -> Option<Interval> {
        match self {
            Self::Value(value) => of(value),
            Self::Number(number) => Some(Interval::constant(width, number)),
        }
    }
}

/// A comparison that holds whenever an edge is taken.
#[derive(Clone, Copy)]
pub struct Test<'c> {
    pub edge: Edge,
    pub left: Value<'c>,
    pub predicate: Predicate,
    pub right: Side<'c>,
}

impl<'c> Flow<'c> {
    /// What the branches, and the assumptions in front of them, say. The tests are in the order of
    /// their edges, and a comparison of two values is there both ways round.
    pub fn tests(&self) -> Vec<Test<'c>> {
        let mut tests = Vec::new();
        for edge in self.graph.edges().filter(|&edge| self.arm(edge).is_some()) {
            let mut add = |left, predicate, right| {
                let varies = width_of(left).is_some() && constant(left).is_none();
                tests.extend(varies.then_some(Test { edge, left, predicate, right }));
            };
            let ((branch, arm), mut open) = (self.branch(edge), Vec::new());
            if branch.kind() == Kind::Branch {
                open.push((branch.operand(0), arm == 0));
            } else if branch.kind() == Kind::Switch && arm == 0 {
                let cases = (1..branch.successors().len()).take(MOST_CASES);
                for case in cases.filter_map(|case| branch.case_value(case)?.as_integer()) {
                    add(uncopied(branch.operand(0)), Predicate::Unequal, Side::Number(case.into()));
                }
            }
            let ahead = branch.block().ops().take_while(|_| branch.successors().len() <= 2);
            open.extend(
                ahead.filter(|op| op.kind() == Kind::Assume).map(|op| (op.operand(0), true)),
            );
            for (condition, truth) in
                open.into_iter().flat_map(|it| implied(it, uncopied, Fuel::FULL as usize))
            {
                let turned =
                    |predicate: Predicate| if truth { predicate } else { predicate.negated() };
                if let Term::Compare(predicate, left, right) = Term::of(condition) {
                    add(left, turned(predicate), Side::Value(right));
                    add(right, turned(predicate).swapped(), Side::Value(left));
                } else {
                    add(condition, turned(Predicate::Unequal), Side::Number(0));
                }
            }
        }
        tests
    }
}
