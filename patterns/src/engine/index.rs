//! Finds the few rules that may match a node, by testing bits.

use egg::{Id, Language};

use super::{EGraph, analysis::Data};
use crate::{
    facts::{Fact, Facts},
    rule::{Guard, Pattern, Rule},
    term::Operator,
};

/// What a pattern demands of a class before any of its nodes is looked at.
#[derive(Clone, Copy, Default)]
struct Demand {
    facts: Facts,
    operators: u16,
}

impl Demand {
    fn of(rule: &Rule, pattern: &Pattern) -> Self {
        match *pattern {
            Pattern::Apply(operator, _) => match operator.fact() {
                Some(fact) => Self { facts: fact.into(), operators: 0 },
                None => Self { facts: Facts::default(), operators: operator.bit() },
            },
            Pattern::Variable(variable) => {
                let facts =
                    rule.guards.iter().fold(Facts::default(), |facts, guard| match *guard {
                        Guard::Fact(Fact::Aligned, of) if of == variable => {
                            facts.and(Facts::aligned_like(2))
                        }
                        Guard::Fact(fact, of) if of == variable => facts.and(fact),
                        _ => facts,
                    });
                Self { facts, operators: 0 }
            }
        }
    }

    fn is_met(self, data: &Data) -> bool {
        data.operators & self.operators == self.operators
            && data.facts.common(self.facts) == self.facts
    }
}

struct Entry {
    rule: usize,
    /// The operator that the node itself must have, or nothing.
    head: u16,
    /// Of the node's class, and of those of its operands.
    demands: [Demand; 4],
}

pub struct Index {
    entries: Vec<Entry>,
    /// How many operators lie above the deepest variable of any left side.
    pub depth: usize,
}

/// What is known about a node's class and about those of its operands.
pub struct Summary(Operator, [Data; 4]);

impl Summary {
    pub fn of(graph: &EGraph, node: Id) -> Self {
        let (term, mut data) = (graph.id_to_node(node), [graph[node].data; 4]);
        for (data, &operand) in data[1..].iter_mut().zip(term.children()) {
            *data = graph[operand].data;
        }
        Self(term.operator, data)
    }
}

impl Index {
    pub fn new(rules: &[Rule]) -> Self {
        let entry = |(index, rule): (usize, &Rule)| {
            let mut entry = Entry { rule: index, head: 0, demands: [Demand::default(); 4] };
            match &rule.left {
                Pattern::Apply(head, operands) if !operands.is_empty() => {
                    entry.head = head.bit();
                    for (demand, operand) in entry.demands[1..].iter_mut().zip(operands) {
                        *demand = Demand::of(rule, operand);
                    }
                }
                whole => entry.demands[0] = Demand::of(rule, whole),
            }
            entry
        };
        Self {
            entries: rules.iter().enumerate().map(entry).collect(),
            depth: rules.iter().map(|rule| depth(&rule.left)).max().unwrap_or(0),
        }
    }

    /// The first rule from `start` on that may match.
    pub fn next(&self, start: usize, Summary(operator, data): &Summary) -> Option<usize> {
        let others = !operator.bit();
        let may_match = |entry: &&Entry| {
            entry.head & others == 0
                && entry.demands.iter().zip(data).all(|(demand, data)| demand.is_met(data))
        };
        self.entries[start..].iter().find(may_match).map(|entry| entry.rule)
    }
}

/// The parser bounds this recursion.
fn depth(pattern: &Pattern) -> usize {
    match pattern {
        Pattern::Apply(_, operands) => {
            operands.iter().map(|operand| 1 + depth(operand)).max().unwrap_or(0)
        }
        Pattern::Variable(_) => 0,
    }
}
