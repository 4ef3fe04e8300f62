//! The cheapest way to compute each class on its own, and the earliest point for it.
//!
//! A class is settled by one of its nodes once that node's operands are, so the choices have no
//! cycle and each node is looked at once for each operand.

use std::{cmp::Reverse, collections::BinaryHeap};

use egg::{Id, Language};

use super::{
    Definition, Function, Point, Settings,
    classes::{Classes, Node},
};
use crate::{
    facts::{Fact, Property},
    term::{Operator, Term},
};

/// A relocate is a spill, a reload and an entry in the stack map.
pub const RELOCATE_COST: u32 = 20;
/// What its base adds to the relocate of a derived pointer.
const PAIR_COST: u32 = 10;
/// No taller term is built anew, which bounds the recursion of extraction.
const TALLEST: u32 = 16;

/// Which of several equal terms to extract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preference {
    /// The cheapest.
    Best,
    /// The dearest that can be found. Programs must stay right, so this shows that costs carry no
    /// correctness.
    Worst,
}

/// Where a value can be used.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// It must be dominated by this.
    pub from: Point,
    /// Whether the next statepoint makes the value stale.
    pub moves: bool,
}

impl Reach {
    pub fn includes(self, at: Point) -> bool {
        self.from.dominates(at) && (!self.moves || self.from.epoch == at.epoch)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub term: Term,
    /// Of the ops since the last statepoint. What came before is paid for by that one's relocates.
    pub cost: u32,
    pub reach: Reach,
    height: u32,
}

/// The function and its classes, as both phases of extraction see them.
#[derive(Clone, Copy)]
pub struct Terrain<'a> {
    pub function: &'a Function,
    pub classes: &'a Classes,
    pub settings: Settings<'a>,
}

impl Terrain<'_> {
    /// The cost of `term` without its operands.
    pub fn own_cost(&self, term: &Term) -> u32 {
        let operand = |position: usize| term.children()[position];
        let cost = match term.operator {
            Operator::Relocate if operand(1) == operand(2) => RELOCATE_COST,
            Operator::Relocate => RELOCATE_COST + PAIR_COST,
            Operator::Offset if self.classes.data(operand(1)).bytes.is_none() => 3,
            Operator::Select | Operator::Equal => 2,
            Operator::Leaf(_) => 1,
            operator => u32::from(!operator.operands().is_empty()),
        };
        match self.settings.preference {
            Preference::Best => cost,
            Preference::Worst => RELOCATE_COST + PAIR_COST - cost,
        }
    }

    /// The point in front of the statepoint of a token.
    pub fn before(&self, token: Id) -> Option<Point> {
        let Operator::Leaf(value) = self.classes.oldest(token).operator else {
            return None;
        };
        match self.function.values[value as usize].definition {
            Definition::Token(before) => Some(before),
            _ => None,
        }
    }

    /// Whether a statepoint makes the result of `term` stale, given whether it does that to any of
    /// its operands.
    pub fn moves(&self, term: &Term, any_operand_moves: bool) -> bool {
        let lacks = |property| !self.settings.promises.has(property);
        match term.operator {
            Operator::Leaf(value) => {
                let value = &self.function.values[value as usize];
                let constant =
                    matches!(value.definition, Definition::Opaque(f) if f.has(Fact::Constant));
                value.ty.is_some() && (!constant || lacks(Property::ConstantsStay))
            }
            Operator::Null(_) => lacks(Property::NullSurvives),
            Operator::Undef(_) | Operator::Poison(_) => lacks(Property::UndefSurvives),
            Operator::Relocate => true,
            Operator::IsNull | Operator::Equal => false,
            _ => any_operand_moves,
        }
    }

    /// The reach of `term` if it is computed as early as possible, from that of its operands.
    /// Dominance is not enough: where it is computed, each operand must also be fresh.
    pub fn reach(&self, term: &Term, operands: &[Reach]) -> Option<Reach> {
        let latest = operands.iter().map(|operand| operand.from).max();
        let (from, needed_at) = match term.operator {
            // Only sums of fixed distances can be computed, and those are literals by now.
            Operator::Add => return None,
            Operator::Leaf(value) => {
                let from = self.function.values[value as usize].point;
                return Some(Reach { from, moves: self.moves(term, false) });
            }
            Operator::Relocate => (operands[0].from, self.before(term.children()[0])?),
            _ => (latest.unwrap_or(self.function.entry), latest.unwrap_or(self.function.entry)),
        };
        let inputs = &operands[usize::from(term.operator == Operator::Relocate)..];
        let moves = self.moves(term, inputs.iter().any(|operand| operand.moves));
        (!from.is_past_end && inputs.iter().all(|operand| operand.includes(needed_at)))
            .then_some(Reach { from, moves })
    }

    /// The way to compute each class that has one.
    pub fn cheapest(&self) -> Vec<Option<Way>> {
        let (nodes, users) = (&self.classes.nodes, self.classes.users());
        let mut ways: Vec<Option<Way>> = vec![None; self.classes.count()];
        let (mut ready, mut queue) = (Vec::new(), BinaryHeap::new());
        ready.extend((0..nodes.len()).filter(|&node| nodes[node].term.is_leaf()));
        loop {
            while let Some(node) = ready.pop() {
                let class = nodes[node].class;
                match self.way(nodes[node], &ways) {
                    // Most classes have one node, and need not wait for a cheaper one.
                    Some(way) if self.classes.terms(class).len() == 1 => {
                        ways[usize::from(class)] = Some(way);
                        ready.extend(users.of(class));
                    }
                    Some(way) => queue.push(Reverse((way.cost, node))),
                    None => {}
                }
            }
            let Some(Reverse((_, node))) = queue.pop() else {
                return ways;
            };
            if let Some(way) = self.way(nodes[node], &ways) {
                let class = nodes[node].class;
                ways[usize::from(class)] = Some(way);
                ready.extend(users.of(class));
            }
        }
    }

    fn may_stand_for_class(&self, Node { term, class }: Node) -> bool {
        let data = self.classes.data(class);
        match (term.operator, term.children()) {
            // The other nodes of a literal's class may equal it on one branch only.
            (operator, _) if data.is_literal => operator.is_literal(),
            // Later passes must still see that a base is one.
            (Operator::Relocate, &[_, base, derived]) if data.is_relocated_base => base == derived,
            _ => true,
        }
    }

    /// The way through `node`, if its class is not settled but its operands are.
    fn way(&self, node: Node, ways: &[Option<Way>]) -> Option<Way> {
        let settled = |class: Id| ways[usize::from(class)].as_ref();
        if settled(node.class).is_some() || !self.may_stand_for_class(node) {
            return None;
        }
        let term = node.term;
        let (mut reaches, mut cost, mut height) = (smallvec::SmallVec::<[Reach; 3]>::new(), 0, 0);
        for &operand in term.children() {
            let operand = settled(operand)?;
            reaches.push(operand.reach);
            if term.operator != Operator::Relocate {
                cost = operand.cost.saturating_add(cost);
                height = height.max(operand.height + 1);
            }
        }
        let reach = self.reach(&term, &reaches).filter(|_| height <= TALLEST)?;
        Some(Way { term, cost: cost.saturating_add(self.own_cost(&term)), reach, height })
    }
}
