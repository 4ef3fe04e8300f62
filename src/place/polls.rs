//! Inserts polls into one function, whose calls have been marked: one at its entry, and one on each
//! back edge that is not exempt. LLVM's strategies promise those places, and a front end that
//! supplies deopt state for polls must know them.

use gc_mlir_dialects::ir::{Builder, Op};
use hashbrown::HashMap;

use super::{
    BackEdgePoll, Settings,
    back_edges::unpolled_back_edges,
    entry,
    statistics::{Placement, Verdict},
};
use crate::{
    analysis::trip_bounds,
    edit::split_edge,
    graph::DepthFirst,
    model::{Build, CallExemption, Flow, Function, Kind, Meaning, Program, is_invoke, most_work},
};

pub fn insert<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    settings: Settings,
) -> Placement<'c> {
    let (flow, mut placement) = (Flow::of_runs(function.body), Placement::default());
    if settings.entry {
        placement.poll_at_entry(entry::anchor(program, function, &flow));
    }
    let mut back_edges = DepthFirst::new(&flow.graph).back_edges;
    back_edges.retain(|&edge| settings.back_edges != BackEdgePoll::None && flow.is_loop(edge));
    if back_edges.is_empty() {
        return placement;
    }
    back_edges.sort_unstable();

    let stops = |op: Op<'c>| {
        op.kind() == Kind::Poll
            || (op.kind() == Kind::Statepoint && settings.exemption != CallExemption::Never)
    };
    let stops = Vec::from_iter(flow.graph.nodes().map(|node| flow.ops(node).any(stops)));
    let free =
        unpolled_back_edges(&flow.graph, |node| stops[node.as_u32() as usize], settings.exemption);
    let bounds = settings.trip_width.map_or_else(HashMap::new, |_| trip_bounds(&flow));
    let mut polled_latch = None;
    for edge in back_edges {
        let verdict = match bounds.get(&edge) {
            Some(&trips) if Some(trips) <= settings.trip_width.map(most_work) => {
                Verdict::Counted(trips)
            }
            _ if free.binary_search(&edge).is_err() => Verdict::Stops,
            _ => Verdict::Polled,
        };
        placement.loops.push((flow.looping(edge).location(), verdict));
        let latch = flow.last(flow.graph.source(edge));
        if verdict == Verdict::Polled && polled_latch != Some(latch) {
            let anchor = *polled_latch.insert(back_edge_anchor(latch, flow.arm(edge), settings));
            placement.polls.push(poll_before(anchor));
        }
    }
    placement
}

pub fn poll_before(op: Op<'_>) -> Op<'_> {
    Builder::before(op).perform(Kind::Poll, &[])
}

/// The op in front of which the poll goes for the edge that leaves `latch` by `arm`.
pub fn back_edge_anchor(latch: Op<'_>, arm: Option<usize>, settings: Settings) -> Op<'_> {
    // An edge of an invoke, or of a jump to an address, must end where it does.
    let is_fixed = |arm| {
        matches!(latch.kind(), Kind::Statepoint | Kind::IndirectJump)
            || (is_invoke(latch) && arm == 1)
    };
    let wants_block = settings.back_edges == BackEdgePoll::OnEdge && latch.successors().len() > 1;
    arm.filter(|&arm| wants_block && !is_fixed(arm))
        .map_or(latch, |arm| split_edge(latch, arm, &[]))
}
