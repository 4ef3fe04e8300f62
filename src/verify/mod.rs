//! `--gc-verify`: an independent check that no collection can corrupt the program.
//!
//! It shares no liveness or base code with the rewrite, and edits nothing. [`flow`], [`horizon`]
//! and [`ages`] say what is stale where. Each of the other files is one check.

mod addresses;
mod ages;
mod bases;
mod calls;
mod cycles;
mod flow;
mod frames;
mod horizon;
mod inferred;
mod slots;
mod stale;
mod subject;

pub use addresses::{exposes_address, may_go_stale, regions_with_addresses};
pub use calls::collecting_leaf;
use gc_mlir_dialects::{
    ir::Op,
    pass::{Invocation, OptionKind, Pass, PassOption, Reported},
};
use hashbrown::HashMap;
use subject::Subject;

use crate::{
    diagnostic::{Diagnostic, report},
    program::{Function, Program},
    tokens,
};

/// How many faults of one kind are shown for a function.
const FAULTS_SHOWN: usize = 8;

const STRICT: PassOption = PassOption {
    name: "strict",
    kind: OptionKind::Flag,
    description: "Also refuse a safepoint that is not a statepoint with its roots worked out",
};

pub static PASS: Pass = Pass {
    name: "gc-verify",
    description: "Check that no stale reference is used, and that bases, leaves and polls are right",
    options: &[STRICT],
    nested_pipeline: "",
    run,
};

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let strict = invocation.flag(&STRICT);
    tokens::check(invocation.module)?;
    let mut findings = Vec::new();
    for program in Program::all_or_warn(invocation.module)? {
        let outcomes = program.map_functions(|function| {
            let subject = Subject::new(&program, function);
            let safepoint = calls::first_safepoint(&subject);
            let mut faults = faults(&subject, cycles::check(&subject), strict);
            faults.extend(safepoint.and_then(|safepoint| collecting_leaf(function, safepoint)));
            (faults, safepoint.map(|op| (function.op, op)), calls::marked_as_leaves(&subject))
        });
        findings.extend(inferred::check(&program));
        let safepoints: HashMap<_, _> = outcomes.iter().filter_map(|outcome| outcome.1).collect();
        for (faults, _, marked) in outcomes {
            findings.extend(faults);
            findings
                .extend(marked.into_iter().filter_map(|call| calls::false_leaf(call, &safepoints)));
        }
    }
    report(findings)
}

fn faults<'c>(
    subject: &Subject<'_, 'c>,
    unpolled: Vec<Diagnostic<'c>>,
    strict: bool,
) -> Vec<Diagnostic<'c>> {
    let mut kinds = vec![unpolled, frames::check(subject)];
    if subject.has_statepoints() {
        let ages = stale::ages(subject);
        let stale = stale::check(subject, &ages);
        // A stale entry of a live list would be a wrong base too.
        let bases = if stale.is_empty() { bases::check(subject, &ages) } else { Vec::new() };
        kinds.extend([
            stale,
            bases,
            slots::check(subject, &ages),
            calls::second_returns(subject),
            addresses::check(subject, |value| ages.is_fixed(value))
                .into_iter()
                .map(|fault| fault.1)
                .collect(),
        ]);
    }
    kinds.extend(strict.then(|| calls::unfinished(subject)));
    kinds.into_iter().flat_map(|faults| faults.into_iter().take(FAULTS_SHOWN)).collect()
}

/// The strict check of one function, apart from its polls.
pub fn root_faults<'c>(program: &Program<'c>, function: &Function<'c>) -> Vec<Diagnostic<'c>> {
    faults(&Subject::new(program, function), Vec::new(), true)
}

/// The operands that take a stale address straight from a pure cast, which has a fresh use too.
pub fn merged_addresses<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
) -> Vec<(Op<'c>, usize)> {
    let subject = Subject::new(program, function);
    addresses::merged(&subject, &stale::ages(&subject))
}

/// The addresses that cross a statepoint of a rewritten function. No rewrite can make those right.
pub fn stale_addresses<'c>(program: &Program<'c>, function: &Function<'c>) -> Vec<Diagnostic<'c>> {
    let subject = Subject::new(program, function);
    // Finding all references that never move costs more than the check itself.
    let mut faults = addresses::check(&subject, addresses::is_literal);
    if !faults.iter().all(|fault| addresses::plainly_moves(&subject, fault.0)) {
        let ages = stale::ages(&subject);
        faults = addresses::check(&subject, |value| ages.is_fixed(value));
    }
    faults.into_iter().map(|fault| fault.1).collect()
}
