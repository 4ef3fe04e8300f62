//! Tries a rule that names ops on the [model](super::op_model): on every integer of the narrow widths,
//! with poison, on the telling ones of the wide widths, and on every object of a small heap.
//!
//! The right side may be defined where the left is poison or traps, but never the other way round.

use std::fmt::Write;

use super::op_model::{Case, Datum, Lack, width_in};
use crate::{
    ops::{
        Guard, Integer, Lookup, OpRule, Quality, Role, Shape, Spelled, Term, Text,
        heap::{Sort, Thing},
    },
    rule::RuleError,
};

const WIDTHS: [u32; 8] = [1, 2, 3, 4, 8, 16, 32, 64];
/// How many variables may have a width.
const MOST_WIDTHS: usize = 6;
/// For one choice of widths, every case is tried if there are at most so many, and otherwise a sample.
const MOST_CASES: usize = 100_000;
const SAMPLES: usize = 4_000;
const PREDICATES: i64 = 10;

/// Fails, with a counterexample, if the rule is wrong in any case. Unless it is an axiom, the model
/// must also know all of it. Returns what [`OpRule::is_exact`] may be.
pub fn check_op_soundness(rule: &OpRule) -> Result<bool, RuleError> {
    let mut trial =
        Trial { rule, has_applied: false, is_proved: false, doubt: None, is_exact: true };
    if let Some(op) = rule.ops().find(|op| op.meaning.is_none()) {
        trial.doubt = Some(format!("the checker does not know {}", op.name));
    } else {
        trial.try_all_widths()?;
    }
    match trial.doubt {
        _ if rule.is_axiom => Ok(trial.is_exact),
        None if trial.is_proved => Ok(trial.is_exact),
        None if !trial.has_applied => {
            Err(rule.refusal("never applies", "its guards or its types contradict its left side"))
        }
        doubt => {
            let doubt =
                doubt.unwrap_or("it applies only to integers that are too wide to try all".into());
            let help = "if you are sure of it, write `axiom` in place of `rule`";
            Err(rule.refusal(&format!("cannot be checked: {doubt}"), help))
        }
    }
}

/// What a variable ranges over.
#[derive(Clone, Copy, PartialEq)]
enum Range {
    Integers,
    Widths,
    Predicates,
    Heap(Sort),
}

fn ranges(rule: &OpRule) -> Vec<Range> {
    let plain = |(_, role): &(String, Role)| match role {
        Role::Value => Range::Integers,
        Role::Type => Range::Widths,
        Role::Attribute => Range::Predicates,
    };
    let mut ranges = Vec::from_iter(rule.variables.iter().map(plain));
    for op in rule.ops() {
        let Some(Shape::Heap(_, attributes, _)) = op.meaning.map(|it| it.shape) else { continue };
        for operand in &op.operands {
            if let &Term::Variable(variable) = operand {
                ranges[variable] = Range::Heap(Sort::Reference);
            }
        }
        for &(name, sort) in attributes {
            if let Some(&Text::Variable(variable)) = op.attribute(name) {
                ranges[variable] = Range::Heap(sort);
            }
        }
    }
    ranges
}

/// The digits of `number`, where each place has a base of its own.
fn digits(mut number: usize, bases: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    bases.map(move |base| {
        let digit = number % base;
        number /= base;
        digit
    })
}

struct Trial<'a> {
    rule: &'a OpRule,
    has_applied: bool,
    /// Whether it has applied at some widths of which every case was tried.
    is_proved: bool,
    /// Why it cannot count as checked.
    doubt: Option<String>,
    is_exact: bool,
}

impl Trial<'_> {
    fn try_all_widths(&mut self) -> Result<(), RuleError> {
        let ranges = ranges(self.rule);
        let mut spelled =
            Vec::from_iter(self.rule.spelled().into_iter().filter_map(|it| match it {
                Spelled::Type(ty) => width_in(ty).filter(|&width| width > 1),
                _ => None,
            }));
        spelled.sort_unstable();
        spelled.dedup();
        let count =
            ranges.iter().filter(|it| matches!(it, Range::Integers | Range::Widths)).count();
        if count > MOST_WIDTHS || spelled.len() > 3 {
            self.doubt = Some("it has too many variables".to_owned());
            return Ok(());
        }
        // As it is written, and then with narrow widths for those that it spells.
        let own = Vec::from_iter(spelled.iter().map(|&width| (width, width)));
        let narrow = Vec::from_iter(spelled.iter().copied().zip(5 - spelled.len() as u32..));
        let all = Vec::from_iter(
            WIDTHS.into_iter().chain(spelled.iter().copied().filter(|it| !WIDTHS.contains(it))),
        );
        for (widths, choices) in [(&own, &all[..]), (&narrow, &WIDTHS[..4])] {
            for choice in 0..choices.len().pow(count as u32) {
                let chosen =
                    digits(choice, (0..count).map(|_| choices.len())).map(|it| choices[it]);
                match self.try_widths(&ranges, chosen, widths) {
                    Err(_) if *widths != own => {
                        self.doubt = Some("it does not hold at narrower widths".to_owned());
                    }
                    outcome => outcome?,
                }
            }
            if self.is_proved || spelled.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn try_widths(
        &mut self,
        ranges: &[Range],
        mut chosen: impl Iterator<Item = u32>,
        widths: &[(u32, u32)],
    ) -> Result<(), RuleError> {
        let mut width =
            |range: &Range| matches!(range, Range::Integers | Range::Widths).then(|| chosen.next());
        let own = Vec::from_iter(ranges.iter().map(|range| width(range).flatten().unwrap_or(0)));
        let size = |(range, &width): (&Range, &u32)| match range {
            Range::Integers => {
                1usize.unbounded_shl(width).checked_sub(1).map_or(usize::MAX, |it| it + 2)
            }
            Range::Widths => 1,
            Range::Predicates => PREDICATES as usize,
            Range::Heap(sort) => sort.all().len(),
        };
        let is_whole =
            ranges.iter().zip(&own).map(size).fold(1, usize::saturating_mul) <= MOST_CASES;
        if !self.types_agree(ranges, &own, widths) {
            return Ok(());
        }
        let domains =
            ranges.iter().zip(&own).map(|(&range, &width)| self.domain(range, width, is_whole));
        let domains = Vec::from_iter(domains);
        let count = domains.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let is_sampled = !is_whole && count > SAMPLES;
        for case in 0..if is_sampled { SAMPLES } else { count } {
            let case = if is_sampled { scrambled(case as u64) as usize } else { case };
            let picks = digits(case, domains.iter().map(Vec::len)).zip(&domains);
            let variables = &Vec::from_iter(picks.map(|(pick, domain)| domain[pick]));
            match self.verdict(&Case { variables, widths }) {
                Ok(None) => (self.has_applied, self.is_proved) = (true, self.is_proved || is_whole),
                Ok(Some(problem)) => return Err(self.counterexample(variables, &problem)),
                Err(Lack::Unknown) => {
                    let doubt =
                        "the checker does not know one of its attributes, types or operands";
                    self.doubt = Some(doubt.to_owned());
                    return Ok(());
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Most choices of widths fit no program, which one case shows.
    fn types_agree(&self, ranges: &[Range], own: &[u32], widths: &[(u32, u32)]) -> bool {
        let one = |(&range, &width): (&Range, &u32)| match range {
            Range::Integers => Datum::Integer(Integer::wrap(1, width)),
            _ => self.domain(range, width, true)[0],
        };
        let variables = &Vec::from_iter(ranges.iter().zip(own).map(one));
        Case { variables, widths }.evaluate_op(&self.rule.left, None) != Err(Lack::Impossible)
    }

    fn domain(&self, range: Range, width: u32, is_whole: bool) -> Vec<Datum> {
        let numbers: Vec<i128> = match range {
            Range::Widths => return vec![Datum::Width(width)],
            Range::Predicates => return (0..PREDICATES).map(Datum::Predicate).collect(),
            Range::Heap(sort) => return sort.all().into_iter().map(Datum::Heap).collect(),
            Range::Integers if is_whole => (0..1 << width).collect(),
            Range::Integers => {
                let spelled = self.rule.terms().filter_map(|term| match *term {
                    Term::Integer(number, _) => Some(i128::from(number)),
                    _ => None,
                });
                let edges = [0, 3, width.into(), 1 << (width / 2), 1 << (width - 1)].into_iter();
                let near = edges.chain(spelled).flat_map(|it| [it, it - 1, it + 1, -it]);
                near.chain((1..5).map(|seed| scrambled(seed).into())).collect()
            }
        };
        let integers = numbers.into_iter().map(|it| Datum::Integer(Integer::wrap(it, width)));
        integers.chain([Datum::Poison(width)]).collect()
    }

    /// What is wrong in one case that the rule applies to, if anything.
    fn verdict(&mut self, case: &Case) -> Result<Option<String>, Lack> {
        for guard in &self.rule.guards {
            let holds = match *guard {
                Guard::Is(Quality::Fixed, it) => matches!(case.variables[it], Datum::Integer(_)),
                Guard::Is(Quality::Object, it) => {
                    matches!(case.variables[it], Datum::Heap(Thing::Object(_)))
                }
                Guard::HasType(it, ref ty) => case.variables[it].width() == Some(case.width(ty)?),
                Guard::Holds(ref term) => case.evaluate(term, None)? == Thing::Truth(true).into(),
            };
            holds.then_some(()).ok_or(Lack::Impossible)?;
        }
        let left = case.evaluate_op(&self.rule.left, None);
        self.is_exact &= left != Err(Lack::Undefined);
        let left = left?;
        let right = match case.evaluate(&self.rule.right, left.width()) {
            Err(Lack::Undefined) => {
                return Ok(Some(format!("the left side is {left}, but the right side may trap")));
            }
            right => right?,
        };
        // The type of what is read from the heap is not known.
        let is_read =
            matches!(left, Datum::Heap(Thing::Content(Lookup::Length | Lookup::Field, ..)));
        if left.width() != right.width() && !is_read {
            return Err(Lack::Impossible);
        }
        self.is_exact &= left == right;
        let is_right =
            (left == right && left != Thing::Garbage.into()) || matches!(left, Datum::Poison(_));
        Ok((!is_right).then(|| format!("the left side is {left}, but the right side is {right}")))
    }

    fn counterexample(&self, values: &[Datum], problem: &str) -> RuleError {
        let mut text = "correct it, or add a guard that rules this out:".to_owned();
        for ((name, _), value) in self.rule.variables.iter().zip(values) {
            _ = write!(text, "\n{name} is {value}");
        }
        self.rule.refusal("is unsound", text + "\n" + problem)
    }
}

/// A number that looks random, and is the same in every run.
fn scrambled(seed: u64) -> u64 {
    let mixed = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 31)).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(29)
}
