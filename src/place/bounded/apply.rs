//! Carries out the decision on one function.

use hashbrown::HashSet;

use super::{Decision, OwnPoll, budget::Site, outline::Outline, strips::Strip};
use crate::{
    model::{Function, Meaning, Program, attr},
    place::{
        BackEdgePoll, Settings, entry,
        polls::{back_edge_anchor, poll_before},
        statistics::{Placement, Verdict},
    },
};

pub(super) fn apply<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    outline: &Outline<'c>,
    decision: &Decision,
    settings: Settings,
) -> Placement<'c> {
    let mut placement = Placement::default();
    if !function.strategy.polls {
        return Placement { skipped: Some("its strategy has no polls"), ..placement };
    }
    function.op.mark(attr::PLACED);
    match decision.own_poll {
        OwnPoll::None => placement.is_bounded = true,
        _ if !settings.entry => {}
        OwnPoll::AtEntry => {
            placement.poll_at_entry(entry::anchor(program, function, &outline.flow))
        }
        OwnPoll::In(node) => {
            let first_step = outline.facts.steps.iter().find(|step| step.node == Some(node));
            placement.poll_at_entry(first_step.map_or(outline.flow.last(node), |step| step.op));
        }
    }
    if settings.back_edges != BackEdgePoll::None {
        poll_loops(outline, decision, settings, &mut placement);
    }
    placement
}

fn poll_loops<'c>(
    outline: &Outline<'c>,
    decision: &Decision,
    settings: Settings,
    placement: &mut Placement<'c>,
) {
    let (flow, mut strips) = (&outline.flow, Vec::new());
    for &(edge, verdict) in decision.plan.verdicts.iter().filter(|entry| flow.is_loop(entry.0)) {
        placement.loops.push((flow.looping(edge).location(), verdict));
        if let Verdict::Stripped(trips) = verdict {
            strips.push((&outline.strips[&flow.graph.target(edge)], trips));
        }
    }
    // Mining a strip splits blocks, so the ops are found first.
    let sites = Vec::from_iter(decision.plan.polls.iter().map(|&site| match site {
        Site::Header(node) => {
            (flow.ops(node).find(|op| !op.row().leads).expect("a run ends"), None)
        }
        Site::BackEdge(edge) => (flow.last(flow.graph.source(edge)), flow.arm(edge)),
    }));
    // A poll of an outer loop must follow a branch out of the strip, and stay ahead of a structured
    // loop that moves into one.
    let (structured, branching): (Vec<_>, Vec<_>) =
        strips.into_iter().partition(|(strip, _)| matches!(strip, Strip::Structured(_)));
    placement.polls.extend(branching.into_iter().map(|(strip, trips)| strip.mine(trips)));
    let mut polled = HashSet::new();
    let anchors = sites.into_iter().map(|(op, arm)| back_edge_anchor(op, arm, settings));
    placement.polls.extend(anchors.filter(|&anchor| polled.insert(anchor)).map(poll_before));
    placement.polls.extend(structured.into_iter().map(|(strip, trips)| strip.mine(trips)));
}
