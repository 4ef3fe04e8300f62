//! Finds the loops whose remaining trips can be worked out at run time.

use std::ops::RangeInclusive;

use gc_mlir_dialects::ir::{Block, Op, Value};

use super::Loops;
use crate::{
    graph::Edge,
    model::{Kind, Meaning, Offset, Predicate, Sign, Term, constant, home_of, uncopied},
};

/// A loop that goes on while `argument + offset`, which steps by a constant, has not reached a limit
/// from outside the loop.
pub struct Countdown<'c> {
    pub header: Block<'c>,
    pub back_edge: (Op<'c>, usize),
    /// What makes the test. It is the back edge's branch, or ends a header that has no effects.
    pub branch: Op<'c>,
    /// Its successor that stays in the loop.
    pub stay: usize,
    pub comparison: Op<'c>,
    /// Which operand of the comparison is not the limit.
    pub tested_side: usize,
    pub includes_limit: bool,
    /// The position of the counter among the header's arguments.
    pub argument: usize,
    pub offset: i128,
    pub step: i128,
}

impl Countdown<'_> {
    /// The widths of counters that are worth it.
    pub const WIDTHS: RangeInclusive<u32> = 16..=64;
}

impl<'c> Loops<'_, 'c> {
    /// The loop that `edge` stays in, if it is one of these, with its back edge.
    pub(super) fn countdown(&self, edge: Edge) -> Option<(Edge, Countdown<'c>)> {
        let (branch, stay) = self.facts.flow.arm(edge).map(|_| self.facts.flow.branch(edge))?;
        let condition = (branch.kind() == Kind::Branch).then(|| uncopied(branch.operand(0)))?;
        let Term::Compare(predicate, left, right) = Term::of(condition) else { return None };
        let predicate = if stay == 0 { predicate } else { predicate.negated() };
        let comparison = condition.defining_op()?;
        (self.counting(edge, comparison, 0, (left, predicate, right)))
            .or_else(|| self.counting(edge, comparison, 1, (right, predicate.swapped(), left)))
    }

    fn counting(
        &self,
        edge: Edge,
        comparison: Op<'c>,
        tested_side: usize,
        (tested, predicate, limit): (Value<'c>, Predicate, Value<'c>),
    ) -> Option<(Edge, Countdown<'c>)> {
        let flow = self.facts.flow;
        let width = tested.ty().integer_width().filter(|w| Countdown::WIDTHS.contains(w))?;
        let tested = Offset::of(tested);
        let variable = self.variables.get(&tested.base)?;
        let next = Some(Offset::of(variable.next)).filter(|next| next.base == variable.value)?;
        let step = Sign::Signed.read(width, next.amount);
        let includes_limit = match predicate {
            Predicate::Unequal => false,
            Predicate::Order { less, or_equal, .. } if less == (step > 0) => or_equal,
            _ => return None,
        };

        let is_inside = flow
            .node_of(home_of(limit))
            .is_some_and(|n| (self.facts.dominates)(variable.header, n));
        let (header, back_edge) = (flow.blocks[variable.header], flow.branch(variable.back_edge));
        let tests_first = || {
            flow.graph.source(edge) == variable.header
                && self.facts.leads_to(edge, flow.graph.source(variable.back_edge))
                && matches!(back_edge.0.kind(), Kind::Branch | Kind::Jump)
                && header.ops().all(|op| !op.has_regions() && !op.may_write())
        };
        let is_fit = step != 0
            && (!is_inside || constant(limit).is_some())
            && (edge == variable.back_edge || tests_first());
        let (branch, stay) = flow.branch(edge);
        let countdown = Countdown {
            header,
            back_edge,
            branch,
            stay,
            comparison,
            tested_side,
            includes_limit,
            argument: header.arguments().position(|argument| argument == variable.value)?,
            offset: Sign::Signed.read(width, tested.amount),
            step,
        };
        is_fit.then_some((variable.back_edge, countdown))
    }
}
