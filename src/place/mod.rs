//! `--gc-place-safepoints`: decides where a thread may stop.
//!
//! Calls that may collect become pending statepoints, and `gc.poll` ops go at function entries and
//! on loops. References stay plain values. [`polls`] puts them in fixed places, as LLVM does,
//! and [`bounded`] only where work would otherwise be unbounded.

mod back_edges;
mod bounded;
pub mod calls;
mod counted;
mod deopt;
mod entry;
mod exemptions;
mod flow;
mod polls;
mod statistics;
mod survey;

use std::io::{self, Write};

pub use bounded::{Linkage, Linkages, is_special_call};
pub use exemptions::{counted_edges, is_short};
pub use flow::constant_choice;
use gc_mlir_dialects::{
    ir::Op,
    pass::{Invocation, OptionKind, Pass, PassOption, Reported},
};
pub use statistics::Placement;
use survey::Survey;

use crate::{
    diagnostic::{Outcome, report},
    expand::hooks,
    foreign,
    program::{
        CallClass, Function, Program, Role, leaves,
        strategy::{CallExemption, Hook, Strategy},
    },
};

/// Marks a function that has its polls. Once they are inlined, nothing else would show it.
pub const PLACED: &str = "gc.placed";

const NO_ENTRY: PassOption = PassOption::flag("no-entry", "Put no poll at function entries");
const NO_BACKEDGE: PassOption = PassOption::flag("no-backedge", "Put no poll in loops");
const NO_CALL: PassOption =
    PassOption::flag("no-call", "Poll in a loop even if it makes a call on every trip");
const ALL_BACKEDGES: PassOption = PassOption::flag("all-backedges", "Exempt no loop");
const TRIP_WIDTH: PassOption = PassOption {
    name: "counted-loop-trip-width",
    kind: OptionKind::Number,
    description: "Exempt loops whose trip count fits N bits [default: the strategy's]",
};
const SPLIT_BACKEDGE: PassOption = PassOption::flag(
    "split-backedge",
    "Poll in a new block on the back edge, so that leaving the loop does not",
);

const STATISTICS: PassOption = PassOption::flag(
    "statistics",
    "Print how many polls were placed, and why each loop without one is exempt",
);

pub static PASS: Pass = Pass {
    name: "gc-place-safepoints",
    description: "Insert polls, and mark the calls that may collect as pending statepoints",
    options: &[
        NO_ENTRY,
        NO_BACKEDGE,
        NO_CALL,
        ALL_BACKEDGES,
        TRIP_WIDTH,
        SPLIT_BACKEDGE,
        STATISTICS,
    ],
    nested_pipeline: "",
    run,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum BackEdgePoll {
    None,
    BeforeBranch,
    OnEdge,
}

/// The options of the pass, completed by one function's strategy.
#[derive(Clone, Copy)]
struct Settings {
    entry: bool,
    back_edges: BackEdgePoll,
    exemption: CallExemption,
    trip_width: Option<u32>,
}

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let trip_width = invocation.number(&TRIP_WIDTH);
    let placements = place_all(invocation.module, |flag| invocation.flag(flag), trip_width)?;
    if invocation.flag(&STATISTICS) {
        // There is nowhere to report that standard error is closed.
        _ = io::stderr().write_all(statistics::report(&placements).as_bytes());
    }
    Ok(())
}

/// Does what the pass does without options, and returns each function with what was decided.
pub fn by_default(root: Op<'_>) -> Result<Vec<(Op<'_>, Placement<'_>)>, Reported> {
    place_all(root, |_| false, None)
}

fn place_all(
    root: Op<'_>,
    flag: impl Fn(&PassOption) -> bool,
    trip_width: Option<u32>,
) -> Result<Vec<(Op<'_>, Placement<'_>)>, Reported> {
    let [no_entry, no_backedge, no_call, all, split] =
        [NO_ENTRY, NO_BACKEDGE, NO_CALL, ALL_BACKEDGES, SPLIT_BACKEDGE].map(|o| flag(&o));
    let settings = |strategy: &Strategy| Settings {
        entry: !no_entry,
        back_edges: match (no_backedge, split) {
            (true, _) => BackEdgePoll::None,
            (false, true) => BackEdgePoll::OnEdge,
            (false, false) => BackEdgePoll::BeforeBranch,
        },
        exemption: match no_call || all {
            true => CallExemption::Never,
            false => strategy.call_exemption,
        },
        trip_width: (!all).then(|| trip_width.unwrap_or(strategy.counted_loop_trip_width)),
    };

    foreign::outline_allocations(root)?;
    let mut placements = Vec::new();
    for mut program in Program::all_or_warn(root)? {
        let polled = bounded::place(&mut program, &settings);
        let outcomes =
            program.map_functions(|f| place(&program, f, settings(&f.strategy), polled.get(&f.op)));
        let mut errors = Vec::new();
        for (function, outcome) in program.functions.iter().zip(outcomes) {
            match outcome {
                Ok(placement) => {
                    if let Some(&poll) = placement.polls.first() {
                        hooks::check(&program, &function.strategy, Hook::Poll, poll)?;
                    }
                    placements.push((function.op, placement));
                }
                Err(error) => errors.push(error),
            }
        }
        report(errors)?;
    }
    Ok(placements)
}

/// Marks the calls of a function. Unless it has been `polled` already, it gets the [`polls`] too.
fn place<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    settings: Settings,
    polled: Option<&Placement<'c>>,
) -> Outcome<'c, Placement<'c>> {
    if function.role == Role::Hook {
        return Ok(Placement { skipped: Some("a strategy inlines it"), ..Placement::default() });
    }
    let survey = Survey::of(program, function);
    let (mut lowered, mut calls_marked) = (false, 0);
    for &call in &survey.calls {
        match program.calls.classify(call) {
            CallClass::Safepoint => {
                calls::mark(program, call)?;
                calls_marked += 1;
            }
            CallClass::Lowered => lowered = true,
            CallClass::Leaf | CallClass::Tail => {}
        }
    }

    if let Some(placement) = polled {
        return Ok(Placement { calls_marked, ..placement.clone() });
    }
    let placed =
        lowered || leaves::is_inferred_leaf(function.op) || function.op.attribute(PLACED).is_some();
    let skipped = match function.role {
        Role::Leaf => Some("it is a leaf"),
        Role::PollHelper => Some("the poll function calls it"),
        _ if !function.strategy.polls => Some("its strategy has no polls"),
        _ => placed.then_some("it has been through placement already"),
    };
    if skipped.is_some() {
        return Ok(Placement { calls_marked, skipped, ..Placement::default() });
    }
    function.op.set_attribute(PLACED, function.op.context().unit());
    let mut placement = polls::insert(program, function, settings, &survey);
    if function.strategy.deopt_on_polls {
        deopt::attach(function, &mut placement.polls)?;
    }
    Ok(Placement { calls_marked, ..placement })
}
