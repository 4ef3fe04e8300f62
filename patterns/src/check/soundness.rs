//! Tries a rule on every case of the [model](super::model), under every strategy.
//!
//! A rule unites two terms, so they must be the same, not merely one a refinement of the other:
//! undef may never become a defined value.

use std::fmt::Write;

use super::model::{OBJECT_ALIGNMENT, Undefined, Value, evaluate};
use crate::{
    facts::{Fact, Promises, Property},
    rule::{Conclusion, Guard, Pattern, Rule, RuleError},
    term::{Operator, Sort},
};

const MOST_CASES: usize = 2_000_000;

/// Fails, with a counterexample, unless the rule is right in every case that it applies to, and
/// there is such a case.
pub fn check_soundness(rule: &Rule) -> Result<(), RuleError> {
    let rule = &with_nulls_as_variables(rule);
    let refuse = |problem: &str, help: String| Err(rule.refusal(problem, help));
    let domains: Vec<Vec<Value>> =
        rule.variables.iter().map(|(_, sort)| Value::all(*sort)).collect();
    let count = domains.iter().fold(1, |count: usize, domain| count.saturating_mul(domain.len()));
    if count > MOST_CASES {
        return refuse("has too many variables to check", "split it into smaller rules".to_owned());
    }

    let mut applies = false;
    let mut values = Vec::new();
    // The strategy that promises most comes first, so that a counterexample asks for the least.
    for lacking in 0..1 << Property::NAMED.len() {
        let promises =
            Promises::new(OBJECT_ALIGNMENT, |property| lacking >> property as u32 & 1 == 0);
        for mut case in 0..count {
            values.clear();
            for domain in &domains {
                values.push(domain[case % domain.len()]);
                case /= domain.len();
            }
            for alignment in [2, OBJECT_ALIGNMENT as i64] {
                match verdict(rule, &values, promises, alignment) {
                    Verdict::DoesNotApply => {}
                    Verdict::Right => applies = true,
                    Verdict::Wrong(problem) => {
                        return refuse(
                            "is unsound",
                            counterexample(rule, &values, promises, &problem),
                        );
                    }
                }
            }
        }
    }
    match applies {
        true => Ok(()),
        false => {
            refuse("never applies", "its guards contradict each other or its left side".to_owned())
        }
    }
}

/// On the left, `null` matches whatever has the address 0, even a pointer derived from an object.
fn with_nulls_as_variables(rule: &Rule) -> Rule {
    let mut rule = rule.clone();
    let mut open = vec![&mut rule.left];
    while let Some(pattern) = open.pop() {
        if let Pattern::Apply(Operator::Null(_), _) = pattern {
            *pattern = Pattern::Variable(rule.variables.len());
            rule.guards.push(Guard::Fact(Fact::Null, rule.variables.len()));
            rule.variables.push(("`null` on the left".to_owned(), Sort::Reference));
        } else if let Pattern::Apply(_, operands) = pattern {
            open.extend(operands.iter_mut().rev());
        }
    }
    rule
}

enum Verdict {
    DoesNotApply,
    Right,
    Wrong(String),
}

fn verdict(rule: &Rule, values: &[Value], promises: Promises, alignment: i64) -> Verdict {
    let guarded = rule.guards.iter().all(|&guard| match guard {
        Guard::Fact(fact, variable) => values[variable].has(fact, alignment),
        Guard::Property(property) => promises.has(property),
        Guard::HasType(..) | Guard::Shallow(_) | Guard::Unmerged(_) => true,
    });
    let Some(left) = guarded.then(|| evaluate(&rule.left, values, promises).ok()).flatten() else {
        return Verdict::DoesNotApply;
    };
    match &rule.conclusion {
        Conclusion::Is(fact) if left.has(*fact, alignment) => Verdict::Right,
        Conclusion::Is(_) => {
            Verdict::Wrong(format!("the term is {left}, of which that is not true"))
        }
        Conclusion::Equals(right) => match evaluate(right, values, promises) {
            Ok(right) if left.is_same(right) => Verdict::Right,
            Ok(right) => {
                Verdict::Wrong(format!("the left side is {left}, but the right side is {right}"))
            }
            Err(Undefined::BrokenPromise) => Verdict::DoesNotApply,
            Err(Undefined::WrongBase) => Verdict::Wrong(
                "the right side relocates a pointer with a base that is not its own".to_owned(),
            ),
        },
    }
}

fn counterexample(rule: &Rule, values: &[Value], promises: Promises, problem: &str) -> String {
    let mut text = "correct it, or add a guard that rules this out:".to_owned();
    for ((name, _), value) in rule.variables.iter().zip(values) {
        let _ = write!(text, "\n{name} is {value}");
    }
    for (name, _) in Property::NAMED.iter().filter(|entry| !promises.has(entry.1)) {
        let _ = write!(text, "\nthe strategy lacks {name}");
    }
    text + "\n" + problem
}
