//! Carries out the decision on one function.

use gc_mlir_dialects::ir::{Builder, NewOp, Op};
use hashbrown::HashSet;

use super::{Decision, OwnPoll, budget::Site, outline::Outline, strips::Strip};
use crate::{
    ir::split_edge,
    place::{
        BackEdgePoll, PLACED, Settings, entry,
        flow::Flow,
        polls::can_split,
        statistics::{Placement, Verdict},
    },
    program::{Function, Program},
};

pub(super) fn poll_before(op: Op<'_>) -> Op<'_> {
    Builder::before(op).create(NewOp::named("gc.poll"))
}

pub(super) fn apply<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    outline: &Outline<'c>,
    decision: &Decision,
    settings: Settings,
) -> Placement<'c> {
    let (facts, mut placement) = (&outline.facts, Placement::default());
    if !function.strategy.polls {
        return Placement { skipped: Some("its strategy has no polls"), ..placement };
    }
    function.op.set_attribute(PLACED, function.op.context().unit());
    let anchor = match decision.own_poll {
        _ if !settings.entry => None,
        OwnPoll::None => None,
        OwnPoll::AtEntry => {
            let anchor =
                entry::anchor(program, function, &Flow::new(function.body).expect("it has a body"));
            if facts.has_escape {
                entry::keep_escape_ahead(function, anchor);
            }
            Some(anchor)
        }
        OwnPoll::In(node) => {
            let first_step = facts.steps.iter().find(|step| step.node == Some(node));
            Some(first_step.map_or(facts.runs[node].last, |step| step.op))
        }
    };
    placement.polls.extend(anchor.filter(|anchor| !anchor.is("gc.poll")).map(poll_before));
    placement.is_bounded = decision.own_poll == OwnPoll::None;
    placement.entry_polls = placement.polls.len();
    if settings.back_edges != BackEdgePoll::None {
        poll_loops(outline, decision, settings, &mut placement);
    }
    placement
}

fn poll_loops<'c>(
    Outline { shape, facts }: &Outline<'c>,
    decision: &Decision,
    settings: Settings,
    placement: &mut Placement<'c>,
) {
    let mut strips = Vec::new();
    for &(edge, verdict) in &decision.plan.verdicts {
        let branch = facts.runs[shape.graph.source(edge)].last;
        let looping =
            if facts.successors[edge].is_some() { branch } else { branch.block().parent() };
        placement.loops.push((looping.location(), verdict));
        if let Verdict::Stripped(trips) = verdict {
            strips.push((&facts.strips[&shape.graph.target(edge)], trips));
        }
    }

    // A poll of an outer loop must follow a branch out of the strip, and stay ahead of a structured
    // loop that moves into one.
    let (structured, branching): (Vec<_>, Vec<_>) =
        strips.into_iter().partition(|(strip, _)| matches!(strip, Strip::Structured(_)));
    placement.polls.extend(branching.into_iter().map(|(strip, trips)| strip.mine(trips)));
    let mut polled = HashSet::new();
    for &site in &decision.plan.polls {
        let anchor = match site {
            Site::Header(node) => behind_arrival(facts.runs[node].first),
            Site::BackEdge(edge) => {
                let branch = facts.runs[shape.graph.source(edge)].last;
                let on_edge = |&successor: &usize| {
                    settings.back_edges == BackEdgePoll::OnEdge && can_split(branch, successor)
                };
                let successor = facts.successors[edge].filter(on_edge);
                successor.map_or(branch, |successor| split_edge(branch, successor, &[]))
            }
        };
        placement.polls.extend(polled.insert(anchor).then(|| poll_before(anchor)));
    }
    placement.polls.extend(structured.into_iter().map(|(strip, trips)| strip.mine(trips)));
}

/// The first op from `first` on that need not start its block.
fn behind_arrival(first: Op<'_>) -> Op<'_> {
    const ARRIVAL: [&str; 5] =
        ["gc.landingpad", "gc.relocate", "gc.result", "llvm.blocktag", "llvm.landingpad"];
    let mut ops = std::iter::successors(Some(first), |op| op.next());
    ops.find(|op| !ARRIVAL.contains(&op.name().as_str())).unwrap_or(first)
}
