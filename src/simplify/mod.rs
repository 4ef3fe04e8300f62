//! Saturates each function with the declarative rules of `patterns/`.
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

use gc_mlir_dialects::pass::Reported;
use gc_mlir_patterns::{
    engine::{self, Preference, Settings},
    facts::{Promises, Property},
    rule::Rule,
};
pub use trace::{Detail, Trace};
pub use user_rules::load_rules;

use crate::{
    diagnostic::{Diagnostic, report},
    edit::prune,
    model::{Program, Strategy},
};

/// How to simplify.
pub struct Options<'a> {
    pub rules: &'a [&'a Rule],
    /// How many terms the rules may add for each that a function has.
    pub budget: usize,
    pub preference: Preference,
}

pub fn run(program: &Program, options: &Options, trace: &mut Trace) -> Result<(), Reported> {
    let Options { rules, budget, preference } = *options;
    let outcomes = program.map_functions(|function| {
        let flow = prune(function.body);
        let (input, handles) = scan::scan(program, function, &flow)?;
        let promises = promises_of(&function.strategy);
        let simplified = engine::simplify(&input, Settings { rules, promises, budget, preference });
        let traced = simplified.firings.iter().filter(|_| trace.detail != Detail::Nothing);
        let firings: Vec<_> = traced.map(|f| (f.rule, handles.location(f.value))).collect();
        apply::apply(&simplified.extracted, &handles, &flow);
        Some((firings, simplified.out_of_budget))
    });
    report(program.functions.iter().zip(outcomes).filter_map(|(function, outcome)| {
        let (firings, out_of_budget) = outcome?;
        trace.record(firings);
        let message = "the rules ran out of budget in this function";
        let help = "its code is right, but a larger `budget` may make it better";
        out_of_budget.then(|| Diagnostic::error(function.op.location(), message, help).only_warn())
    }))
}

fn promises_of(strategy: &Strategy) -> Promises {
    Promises::new(strategy.alignment.into(), |property| match property {
        Property::NullSurvives => strategy.null_survives,
        Property::UndefSurvives => strategy.undef_survives,
        Property::ConstantsStay => !strategy.constants_move,
        Property::NullIsNeverDerived => strategy.null_is_never_derived,
    })
}
