//! Placement: decides where a thread may stop.
//!
//! Calls that may collect become pending statepoints, and `gc.poll` ops go at function entries and
//! on loops. References stay plain values. [`polls`] puts them in fixed places, as LLVM does,
//! and [`bounded`] only where work would otherwise be unbounded.

mod back_edges;
mod bounded;
mod deopt;
mod entry;
mod polls;
mod statistics;

use gc_mlir_dialects::pass::Reported;
pub use statistics::{Placement, statistics};

use crate::{
    diagnostic::{Outcome, all_or_report},
    edit::into_statepoint,
    model::{CallExemption, Collects, Function, Kind, Meaning, Program, Role, Strategy, attr},
};

/// Where the poll of a loop goes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BackEdgePoll {
    None,
    #[default]
    BeforeBranch,
    OnEdge,
}

/// How to depart from what the strategies say.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub no_entry: bool,
    pub back_edges: BackEdgePoll,
    /// No call stands in for the poll of a loop.
    pub no_call: bool,
    /// No loop is exempt, for any reason.
    pub all_back_edges: bool,
    pub trip_width: Option<u32>,
}

/// The options, completed by one function's strategy.
#[derive(Clone, Copy)]
struct Settings {
    entry: bool,
    back_edges: BackEdgePoll,
    exemption: CallExemption,
    trip_width: Option<u32>,
}

impl Options {
    fn under(self, strategy: &Strategy) -> Settings {
        let ignores_calls = self.no_call || self.all_back_edges;
        let trip_width = self.trip_width.unwrap_or(strategy.counted_loop_trip_width);
        Settings {
            entry: !self.no_entry,
            back_edges: self.back_edges,
            exemption: if ignores_calls { CallExemption::Never } else { strategy.call_exemption },
            trip_width: (!self.all_back_edges).then_some(trip_width),
        }
    }
}

/// Returns what was decided for each of the program's functions.
pub fn run<'c>(
    program: &mut Program<'c>,
    options: Options,
) -> Result<Vec<Placement<'c>>, Reported> {
    let polled = bounded::place(program, options);
    all_or_report(program.map_functions(|function| {
        place(program, function, options.under(&function.strategy), polled.get(&function.op))
    }))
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
    let (mut lowered, mut calls_marked) = (false, 0);
    for call in Vec::from_iter(function.op.descendants().filter(|op| op.kind() == Kind::Call)) {
        let class = program.calls.classify(call);
        lowered |= class == Collects::Lowered;
        if class == Collects::Pending {
            into_statepoint(program, call)?;
            calls_marked += 1;
        }
    }
    if let Some(placement) = polled {
        return Ok(Placement { calls_marked, ..placement.clone() });
    }
    let skipped = match function.role {
        Role::Leaf => Some("it is a leaf"),
        Role::PollHelper => Some("the poll function calls it"),
        _ if !function.strategy.polls => Some("its strategy has no polls"),
        _ => (lowered || function.is_placed()).then_some("it has been through placement already"),
    };
    if skipped.is_some() {
        return Ok(Placement { calls_marked, skipped, ..Placement::default() });
    }

    function.op.mark(attr::PLACED);
    let mut placement = polls::insert(program, function, settings);
    if function.strategy.deopt_on_polls {
        deopt::attach(function, &mut placement.polls)?;
    }
    Ok(Placement { calls_marked, ..placement })
}
