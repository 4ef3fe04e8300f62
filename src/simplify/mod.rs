//! Saturates each function with the declarative rules of `patterns/`.
//!
//! [`scan`] shows a function to the engine, with [`terms`] and [`facts`] for the meaning of its
//! ops. [`steps`] makes the ops that the engine extracts, and [`apply`] puts them to use. [`Improver`] runs
//! the rules that name ops, on the program as [`code`] shows it.

mod apply;
mod code;
mod facts;
mod handles;
mod named;
mod scan;
mod steps;
mod terms;
mod trace;
mod types;
mod user_rules;

use gc_mlir_dialects::{ir::Op, pass::Reported};
use gc_mlir_patterns::{
    engine::{self, Preference, Rules, Settings},
    facts::{Promises, Property},
    rule::{self, Book},
};
use hashbrown::HashMap;
pub use named::Improver;
pub use trace::{Detail, Trace};
pub use user_rules::load_rules;

use crate::{
    diagnostic::{Diagnostic, report},
    edit::prune,
    model::{Program, Strategy, functions_in},
};

/// How to simplify.
pub struct Options<'a> {
    pub book: &'a Book,
    /// How many terms the rules may add for each that a function has.
    pub budget: usize,
    pub preference: Preference,
}

pub fn run(program: &Program, options: &Options, trace: &mut Trace) -> Result<(), Reported> {
    let Options { book, budget, preference } = *options;
    apply_named_rules(program, book, trace)?;
    let rules = &Rules::new(&book.references);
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

/// A user's rules apply to every function. The built-in ones have nothing to do behind placement.
fn apply_named_rules<'c>(
    program: &Program<'c>,
    book: &Book,
    trace: &mut Trace,
) -> Result<(), Reported> {
    let managed: HashMap<_, _> = program.functions.iter().map(|it| (it.op, it)).collect();
    let has_own = book.ops.len() > rule::built_in().ops.len();
    let is_due = |op: &Op<'c>| has_own || managed.get(op).is_some_and(|it| !it.is_placed());
    let functions = Vec::from_iter(functions_in(program.module).filter(is_due));
    if functions.is_empty() {
        return Ok(());
    }
    let improver = Improver::new(program, book)?;
    let improve = |op: &_| improver.improve_all(*op, managed.get(op).map(|it| &*it.strategy));
    let firings = program.module.context().map_in_parallel(&functions, improve);
    if trace.detail != Detail::Nothing {
        firings.into_iter().for_each(|own| trace.record(own));
    }
    improver.finish()
}

fn promises_of(strategy: &Strategy) -> Promises {
    Promises::new(strategy.alignment.into(), |property| match property {
        Property::NullSurvives => strategy.null_survives,
        Property::UndefSurvives => strategy.undef_survives,
        Property::ConstantsStay => !strategy.constants_move,
        Property::NullIsNeverDerived => strategy.null_is_never_derived,
    })
}
