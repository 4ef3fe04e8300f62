//! What placement did, for the option `statistics`.

use std::fmt::Write;

use gc_mlir_dialects::ir::{Location, Op};

use crate::model::{Kind, Meaning};

/// What became of a loop. Each back edge counts as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Polled,
    /// It repeats at most this often.
    Counted(u128),
    /// It became two loops. The inner one repeats at most this often, and the outer one polls.
    Stripped(u128),
    /// Every trip reaches a call or a poll.
    Stops,
}

impl Verdict {
    pub fn is_polled(self) -> bool {
        matches!(self, Self::Polled | Self::Stripped(_))
    }

    /// Why the loop has a poll, or has none.
    pub fn reason(self) -> String {
        match self {
            Self::Polled => "it may run long without reaching a safepoint".to_owned(),
            Self::Counted(trips) => format!("it repeats at most {trips} times"),
            Self::Stripped(trips) => {
                format!("it is counted but long, so it polls every {trips} trips")
            }
            Self::Stops => "every trip has a safepoint".to_owned(),
        }
    }
}

/// What was done to one function.
#[derive(Clone, Default)]
pub struct Placement<'c> {
    pub calls_marked: usize,
    pub entry_polls: usize,
    /// Whether it is an inferred leaf.
    pub is_leaf: bool,
    /// Whether the work that it does is too little to need an entry poll.
    pub is_bounded: bool,
    /// Every new poll, the entry's included.
    pub polls: Vec<Op<'c>>,
    pub loops: Vec<(Location<'c>, Verdict)>,
    /// Why the function gets no polls at all.
    pub skipped: Option<&'static str>,
}

impl<'c> Placement<'c> {
    /// Puts the function's own poll in front of `anchor`, unless that is a poll.
    pub(super) fn poll_at_entry(&mut self, anchor: Op<'c>) {
        self.polls.extend((anchor.kind() != Kind::Poll).then(|| super::polls::poll_before(anchor)));
        self.entry_polls = self.polls.len();
    }

    pub fn why_no_entry_poll(&self) -> Option<String> {
        match self.skipped {
            Some(reason) => Some(format!("{reason}, so it gets no polls at all")),
            None if self.is_leaf => {
                Some("it is a short leaf: it cannot collect, and soon returns".to_owned())
            }
            None if self.is_bounded => Some("it soon returns, or reaches another poll".to_owned()),
            None => (self.entry_polls == 0).then(|| "the input has a poll there".to_owned()),
        }
    }
}

/// A line for each loop, and then the totals. Each placement comes with its function.
pub fn statistics(placements: &[(Op, Placement)]) -> String {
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
                Verdict::Stripped(trips) => format!("strip-mined, with a poll every {trips} trips"),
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
        (total(|placed| placed.is_leaf.into()), "leaves inferred"),
    ] {
        let count: usize = count;
        _ = writeln!(text, "{count:8} {what}");
    }
    text
}
