//! `--gc-simplify`: saturates each function with the declarative rules of `patterns/`.
//!
//! [`scan`] shows a function to the engine, with [`terms`] and [`facts`] for the meaning of its
//! ops. [`steps`] makes the ops that the engine extracts, and [`apply`] puts them to use.

mod apply;
mod facts;
mod handles;
mod scan;
mod steps;
mod terms;
mod trace;
mod types;
mod user_rules;

use gc_mlir_dialects::pass::{Invocation, OptionKind, Pass, PassOption, Reported};
use gc_mlir_patterns::{
    engine::{self, Preference, Settings},
    facts::{Promises, Property},
    rule::{self, Rule},
};
use trace::{Detail, Trace};

use crate::{
    diagnostic::{Diagnostic, report},
    ir::Cfg,
    program::{Program, strategy::Strategy},
};

const DEFAULT_BUDGET: u32 = 16;
const RULES: PassOption = PassOption {
    name: "rules",
    kind: OptionKind::Text,
    description: "Add the rules in these files, separated by commas",
};
const TRACE: PassOption = PassOption {
    name: "trace",
    kind: OptionKind::Flag,
    description: "Print which rule fired where, and how often each did",
};
const COUNTS: PassOption = PassOption {
    name: "counts",
    kind: OptionKind::Flag,
    description: "Print how often each rule fired",
};
const BUDGET: PassOption = PassOption {
    name: "budget",
    kind: OptionKind::Number,
    description: "Let the rules add N terms for each that a function has [default: 16]",
};
const WORST: PassOption = PassOption {
    name: "extract-worst",
    kind: OptionKind::Flag,
    description: "Extract the dearest terms, to test that costs carry no correctness",
};

pub static PASS: Pass = Pass {
    name: "gc-simplify",
    description: "Simplify references and relocates with declarative rules",
    options: &[RULES, TRACE, COUNTS, BUDGET, WORST],
    nested_pipeline: "",
    run,
};

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let files = invocation.text(&RULES).unwrap_or_default();
    let own = user_rules::load(invocation.module.context(), files.split_terminator(','))?;
    let rules: Vec<&Rule> = rule::built_in().iter().chain(&own).collect();
    let budget = invocation.number(&BUDGET).unwrap_or(DEFAULT_BUDGET) as usize;
    let preference = if invocation.flag(&WORST) { Preference::Worst } else { Preference::Best };
    let detail = match (invocation.flag(&TRACE), invocation.flag(&COUNTS)) {
        (true, _) => Detail::Places,
        (false, true) => Detail::Counts,
        (false, false) => Detail::Nothing,
    };

    let mut trace = Trace::new(&rules, detail);
    for program in Program::all_or_warn(invocation.module)? {
        let outcomes = program.map_functions(|function| {
            let (cfg, _) = Cfg::pruned(function.body);
            let (input, handles) = scan::scan(&program, function, &cfg)?;
            let promises = promises_of(&function.strategy);
            let settings = Settings { rules: &rules, promises, budget, preference };
            let simplified = engine::simplify(&input, settings);
            let traced = simplified.firings.iter().filter(|_| detail != Detail::Nothing);
            let firings: Vec<_> = traced.map(|f| (f.rule, handles.location(f.value))).collect();
            apply::apply(&simplified.extracted, &handles, &cfg);
            Some((firings, simplified.out_of_budget))
        });
        let mut warnings = Vec::new();
        for (function, outcome) in program.functions.iter().zip(outcomes) {
            let (firings, out_of_budget) = outcome.unwrap_or_default();
            trace.record(firings);
            warnings.extend(out_of_budget.then(|| {
                let message = "the rules ran out of budget in this function";
                let help = "its code is right, but a larger `budget` may make it better";
                Diagnostic::error(function.op.location(), message, help).only_warn()
            }));
        }
        report(warnings)?;
    }
    trace.print();
    Ok(())
}

fn promises_of(strategy: &Strategy) -> Promises {
    Promises::new(strategy.alignment.into(), |property| match property {
        Property::NullSurvives => strategy.null_survives,
        Property::UndefSurvives => strategy.undef_survives,
        Property::ConstantsStay => !strategy.constants_move,
        Property::NullIsNeverDerived => strategy.null_is_never_derived,
    })
}
