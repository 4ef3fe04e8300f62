//! An independent check that no collection can corrupt the program.
//!
//! It knows the model and graph algorithms, and none of the analyses whose results it checks. It
//! edits nothing. [`subject`], [`horizon`] and [`ages`] say what is stale where. Each of the other
//! files is one check.

mod addresses;
mod ages;
mod barriers;
mod bases;
mod calls;
mod frames;
mod horizon;
mod pins;
mod polls;
mod slots;
mod stale;
mod subject;
mod tags;
mod tokens;

pub use addresses::stale_addresses;
pub use calls::collecting_leaf;
use hashbrown::HashMap;
use subject::Subject;
pub use tags::kept_tags;
pub use tokens::check_tokens;

use crate::{
    diagnostic::Diagnostic,
    model::{Collects, Function, Program},
};

/// How many faults of one kind are shown for a function.
const FAULTS_SHOWN: usize = 8;

/// All faults of a program. If it is `strict`, it must need no more rewriting.
pub fn run<'c>(program: &Program<'c>, strict: bool) -> Vec<Diagnostic<'c>> {
    let outcomes = program.map_functions(|function| {
        let subject = Subject::new(program, function);
        let safepoint =
            subject.steps().find(|step| step.collects > Collects::Perhaps).map(|step| step.op);
        let mut faults = faults(&subject, strict);
        faults.extend(safepoint.and_then(|safepoint| collecting_leaf(function, safepoint)));
        let marked = calls::marked_as_leaves(&subject);
        ((faults, marked), (safepoint.map(|op| (function.op, op)), polls::Outline::of(subject)))
    });
    let (found, (safepoints, outlines)): (Vec<_>, (Vec<_>, Vec<_>)) = outcomes.into_iter().unzip();
    let safepoints: HashMap<_, _> = safepoints.into_iter().flatten().collect();
    let mut findings = Vec::from_iter(calls::unchecked_leaves(program));
    for ((faults, marked), unpolled) in found.into_iter().zip(polls::check(program, outlines)) {
        findings.extend(unpolled.into_iter().take(FAULTS_SHOWN).chain(faults));
        findings.extend(
            marked.into_iter().filter_map(|call| calls::false_leaf(program, call, &safepoints)),
        );
    }
    findings
}

fn faults<'c>(subject: &Subject<'_, 'c>, strict: bool) -> Vec<Diagnostic<'c>> {
    let mut kinds = vec![frames::check(subject), kept_tags(subject.function)];
    let moves = subject.steps().any(|step| step.collects.moves_objects());
    if moves || subject.function.write_barriers().count() > 0 {
        let ages = stale::ages(subject);
        let stale = stale::check(subject, &ages);
        // A stale entry of a live list would be a wrong base too.
        let bases =
            if moves && stale.is_empty() { bases::check(subject, &ages) } else { Vec::new() };
        let addresses = addresses::check(subject, |value| ages.is_fixed(value));
        kinds.extend([stale, bases, slots::check(subject, &ages), calls::second_returns(subject)]);
        kinds.push(addresses.into_iter().map(|fault| fault.1).collect());
        kinds.push(pins::check(subject, &ages));
        kinds.push(barriers::check(subject, &ages, strict));
    }
    kinds.extend(strict.then(|| calls::unfinished(subject)));
    kinds.into_iter().flat_map(|faults| faults.into_iter().take(FAULTS_SHOWN)).collect()
}

/// The strict check of one function, apart from its polls.
pub fn root_faults<'c>(program: &Program<'c>, function: &Function<'c>) -> Vec<Diagnostic<'c>> {
    faults(&Subject::new(program, function), true)
}
