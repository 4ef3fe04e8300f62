//! What placement did, for the option `statistics`.

use std::fmt::Write;

use gc_mlir_dialects::ir::{Location, Op};

/// What became of a loop. Each back edge counts as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Polled,
    /// It repeats at most this often.
    Counted(u128),
    /// Every trip reaches a call or a poll.
    Stops,
}

/// What was done to one function.
#[derive(Default)]
pub struct Placement<'c> {
    pub calls_marked: usize,
    pub entry_polls: usize,
    /// Every new poll, the entry's included.
    pub polls: Vec<Op<'c>>,
    pub loops: Vec<(Location<'c>, Verdict)>,
}

/// A line for each loop, and then the totals. Each placement comes with its function.
pub fn report(placements: &[(Op, Placement)]) -> String {
    let mut text = String::from("gc-place-safepoints statistics\n");
    let (mut counted, mut stopping) = (0, 0);
    for (function, placement) in placements {
        let name = function.symbol().map(|symbol| symbol.to_string()).unwrap_or_default();
        for (location, verdict) in &placement.loops {
            let reason = match verdict {
                Verdict::Polled => "polled".to_owned(),
                Verdict::Counted(trips) => {
                    counted += 1;
                    format!("exempt, since it repeats at most {trips} times")
                }
                Verdict::Stops => {
                    stopping += 1;
                    "exempt, since every trip has a safepoint".to_owned()
                }
            };
            _ = writeln!(text, "  {name}: loop at {location}: {reason}");
        }
    }
    let total = |count: fn(&Placement) -> usize| placements.iter().map(|p| count(&p.1)).sum();
    for (count, what) in [
        (total(|placed| placed.calls_marked), "calls marked as statepoints"),
        (total(|placed| placed.entry_polls), "entry polls"),
        (total(|placed| placed.polls.len() - placed.entry_polls), "loop polls"),
        (counted, "loops exempt by their trip count"),
        (stopping, "loops exempt by a safepoint on every trip"),
    ] {
        let count: usize = count;
        _ = writeln!(text, "{count:8} {what}");
    }
    text
}
