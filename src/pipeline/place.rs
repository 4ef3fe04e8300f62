//! `--gc-place-safepoints`

use std::io::{self, Write};

use gc_mlir_dialects::{
    ir::Op,
    pass::{Pass, PassOption, Reported},
};

use super::programs;
use crate::{
    expand,
    model::Hook,
    place::{self, BackEdgePoll, Options, Placement},
};

const NO_ENTRY: PassOption = PassOption::flag("no-entry", "Put no poll at function entries");
const NO_BACKEDGE: PassOption = PassOption::flag("no-backedge", "Put no poll in loops");
const NO_CALL: PassOption =
    PassOption::flag("no-call", "Poll in a loop even if it makes a call on every trip");
const ALL_BACKEDGES: PassOption = PassOption::flag("all-backedges", "Exempt no loop");
const TRIP_WIDTH: PassOption = PassOption::number(
    "counted-loop-trip-width",
    "Exempt loops whose trip count fits N bits [default: the strategy's]",
);
const SPLIT_BACKEDGE: PassOption = PassOption::flag(
    "split-backedge",
    "Poll in a new block on the back edge, so that leaving the loop does not",
);
const STATISTICS: PassOption = PassOption::flag(
    "statistics",
    "Print how many polls were placed, and why each loop without one is exempt",
);

use crate::{diagnostic::report, verify};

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
    run: |invocation| {
        let options = Options {
            no_entry: invocation.flag(&NO_ENTRY),
            back_edges: match (invocation.flag(&NO_BACKEDGE), invocation.flag(&SPLIT_BACKEDGE)) {
                (true, _) => BackEdgePoll::None,
                (false, true) => BackEdgePoll::OnEdge,
                (false, false) => BackEdgePoll::BeforeBranch,
            },
            no_call: invocation.flag(&NO_CALL),
            all_back_edges: invocation.flag(&ALL_BACKEDGES),
            trip_width: invocation.number(&TRIP_WIDTH),
        };
        let placements = place_all(invocation.module(), options)?;
        if invocation.flag(&STATISTICS) {
            // There is nowhere to report that standard error is closed.
            _ = io::stderr().write_all(place::statistics(&placements).as_bytes());
        }
        Ok(())
    },
};

/// Returns each managed function in `root` with what was decided for it.
pub fn place_all(root: Op<'_>, options: Options) -> Result<Vec<(Op<'_>, Placement<'_>)>, Reported> {
    expand::outline_allocations(root)?;
    expand::mark_blocking_calls(root)?;
    let mut all = Vec::new();
    for mut program in programs::managed_in(root)? {
        report(program.functions.iter().flat_map(verify::kept_tags))?;
        let placements = place::run(&mut program, options)?;
        for (function, placement) in program.functions.iter().zip(placements) {
            if let Some(&poll) = placement.polls.first() {
                expand::check_hook(&program, &function.strategy, (poll, Hook::Poll))?;
            }
            all.push((function.op, placement));
        }
    }
    Ok(all)
}
