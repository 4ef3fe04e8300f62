//! The facts of block arguments, which are leaves to the rules.
//!
//! This is an optimistic dataflow analysis: an argument has every fact until one of its inputs
//! lacks it, so null and undef are found around loops. Facts only ever go away, so it ends. What an op
//! keeps of its operand's facts is found by running the rules on that op alone.

use std::{collections::HashMap, sync::RwLock};

use smallvec::SmallVec;

use super::{Definition, EGraph, Function, Knowledge, Settings, ValueId, saturate::saturate};
use crate::{
    facts::{Facts, Promises},
    term::{Operator, Term},
};

/// What the rules have said of an op on a reference with some facts.
pub type Outcomes = RwLock<HashMap<(Operator, Facts, Promises), Facts>>;

/// The facts of each value that is a leaf.
pub fn argument_facts(function: &Function, settings: Settings) -> Vec<Facts> {
    let count = function.values.len();
    if function.inputs.is_empty() {
        return (0..count).map(|value| own_facts(function, value).unwrap_or_default()).collect();
    }
    let mut latest = None;
    // Linked lists of the values that each one flows into.
    let (mut first_user, mut users) = (vec![usize::MAX; count], Vec::new());
    for user in 0..count {
        for source in sources(function, user) {
            users.push((user, std::mem::replace(&mut first_user[source], users.len())));
        }
    }

    // Nothing stands for a value that has not been reached yet.
    let mut facts: Vec<Option<Facts>> = vec![None; count];
    let mut open: Vec<(ValueId, Facts)> = Vec::new();
    open.extend((0..count).filter_map(|value| Some((value, own_facts(function, value)?))));
    while let Some((value, arriving)) = open.pop() {
        let met = facts[value].map_or(arriving, |known| known.common(arriving));
        if facts[value].replace(met) == Some(met) {
            continue;
        }
        let mut link = first_user[value];
        while let Some(&(user, next)) = users.get(link) {
            let passed = match function.values[user].definition {
                // A select merges, as a block argument does.
                Definition::Op(operator, _) if operator != Operator::Select => {
                    let known = latest.filter(|&(question, _)| question == (operator, met));
                    let answer = || ((operator, met), outcome(operator, met, settings));
                    latest.insert(known.unwrap_or_else(answer)).1
                }
                _ => met,
            };
            open.push((user, passed));
            link = next;
        }
    }
    facts.into_iter().map(Option::unwrap_or_default).collect()
}

/// The values whose facts `value` takes over, if it is one of them or a relocated base.
fn sources(function: &Function, value: ValueId) -> SmallVec<[ValueId; 3]> {
    match &function.values[value].definition {
        Definition::Argument(inputs) => {
            function.inputs[inputs.clone()].iter().map(|u| u.value).collect()
        }
        Definition::Op(Operator::Cast | Operator::Copy, operands) => operands.clone(),
        Definition::Op(Operator::Select, operands) => operands[1..].into(),
        Definition::Op(Operator::Relocate, operands) if operands[1] == operands[2] => {
            operands[2..].into()
        }
        _ => SmallVec::new(),
    }
}

/// The facts of a value that has no sources.
fn own_facts(function: &Function, value: ValueId) -> Option<Facts> {
    match function.values[value].definition {
        Definition::Opaque(facts) | Definition::Refined(_, facts) => Some(facts),
        Definition::Op(operator, _) if operator.is_literal() => operator.fact().map(Facts::from),
        _ => sources(function, value).is_empty().then(Facts::default),
    }
}

/// What the rules know of a cast, a copy or a relocate of a base with these `facts`.
fn outcome(operator: Operator, facts: Facts, settings: Settings) -> Facts {
    const UNPOISONED: &str = "no thread panics with the lock";
    const SPARE: usize = 64;
    let (known, question) = (&settings.rules.outcomes, (operator, facts, settings.promises));
    if let Some(&answer) = known.read().expect(UNPOISONED).get(&question) {
        return answer;
    }
    // With two types, the cast is a real one.
    let mut graph = EGraph::new(Knowledge { untyped: vec![0, 0], united: Vec::new() });
    let base = Knowledge::add_leaf(&mut graph, 0, Some(0), facts);
    let operands = match operator {
        Operator::Cast => vec![base, graph.add(Term::new(Operator::Type(1), &[]))],
        Operator::Relocate => {
            vec![Knowledge::add_leaf(&mut graph, 1, None, Facts::default()), base, base]
        }
        _ => vec![base],
    };
    let op = graph.add(Term::new(operator, &operands));
    let origins = vec![0; graph.nodes().len()];
    saturate(&mut graph, origins, SPARE, settings);
    *known.write().expect(UNPOISONED).entry(question).or_insert(graph[op].data.facts)
}
