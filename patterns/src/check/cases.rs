//! Runs the tests that stand beside a rule, on the real engine and with that rule alone.

use std::ops::Range;

use egg::Id;

use super::op_cases;
use crate::{
    engine::{EGraph, Knowledge, apply, instantiate},
    facts::{Fact, Facts, Promises},
    ops::OpRule,
    rule::{Case, Expectation, Guard, Pattern, Rule, RuleError, Statement},
    term::{Operator, Sort, Term, TypeId},
};

const OBJECT_ALIGNMENT: u64 = 8;

/// Fails unless the rule has a test that fires and one that does not, and passes them all.
pub fn run_cases(rule: &Rule) -> Result<(), RuleError> {
    let fires = |case: &Case| matches!(case.expectation, Expectation::Fires(_));
    judge(rule, rule.cases.iter().map(|case| (fires(case), &case.span, failure(rule, case))))
}

/// The same for a rule that names ops.
pub fn run_op_cases(rule: &OpRule) -> Result<(), RuleError> {
    let cases = rule.cases.iter();
    judge(rule, cases.map(|it| (it.expected.is_some(), &it.span, op_cases::failure(rule, it))))
}

/// Takes whether each test expects the rule to fire, its place, and what is wrong.
fn judge<'a>(
    rule: &Statement,
    cases: impl Iterator<Item = (bool, &'a Range<usize>, Option<&'static str>)>,
) -> Result<(), RuleError> {
    let cases = Vec::from_iter(cases);
    for (fires, keyword) in [(true, "fires"), (false, "skips")] {
        if !cases.iter().any(|case| case.0 == fires) {
            let help =
                "add one below it: each rule needs a term that it changes and one that it leaves";
            return Err(rule.refusal(&format!("has no `{keyword}` test"), help));
        }
    }
    let failed = cases.iter().find_map(|&(_, span, problem)| Some((span, problem?)));
    failed.map_or(Ok(()), |(span, problem)| {
        let message = format!("the rule {} {problem}", rule.name);
        Err(rule.error(span, message, "correct the rule or the test".to_owned()))
    })
}

fn failure(rule: &Rule, case: &Case) -> Option<&'static str> {
    // A type is numbered like its name, and the one after those is the default.
    let plain = case.names.len() as TypeId;
    let mut graph =
        EGraph::new(Knowledge { untyped: vec![plain; case.names.len() + 1], united: Vec::new() });
    let leaves: Vec<Id> =
        (0..case.names.len()).map(|name| add_name(&mut graph, case, name)).collect();
    let input = instantiate(&mut graph, &case.input, &leaves, Some(plain));

    let promises = Promises::new(OBJECT_ALIGNMENT, |property| !case.unless.contains(&property));
    let operator = graph.id_to_node(input).operator;
    let may_match =
        !matches!(&rule.left, Pattern::Apply(head, rest) if !rest.is_empty() && *head != operator);
    let fired = may_match && apply(&mut graph, rule, input, promises);
    graph.rebuild();
    match &case.expectation {
        Expectation::Skips => fired.then_some("fires on this term"),
        Expectation::Fires(_) if !fired => Some("does not fire on this term"),
        Expectation::Fires(expected) => {
            let ty = graph[input].data.ty.or(Some(plain));
            let expected = instantiate(&mut graph, expected.as_ref()?, &leaves, ty);
            (graph.find(expected) != graph.find(input)).then_some("gives another term")
        }
    }
}

fn add_name(graph: &mut EGraph, case: &Case, name: usize) -> Id {
    let sort = case.names[name].1;
    if sort == Sort::Type {
        return graph.add(Term::new(Operator::Type(name as TypeId), &[]));
    }
    let (mut facts, mut ty) = (Facts::default(), case.names.len());
    for guard in &case.given {
        match *guard {
            Guard::Fact(Fact::Aligned, of) if of == name => {
                facts = facts.and(Facts::aligned_like(OBJECT_ALIGNMENT));
            }
            Guard::Fact(fact, of) if of == name => facts = facts.and(fact),
            Guard::HasType(of, given) if of == name => ty = given,
            _ => {}
        }
    }
    Knowledge::add_leaf(graph, name, (sort == Sort::Reference).then_some(ty as TypeId), facts)
}
