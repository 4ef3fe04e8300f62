//! Inserts polls into one function, whose calls have been marked: one at its entry, and one on each
//! back edge that is not exempt. LLVM's strategies promise those places, and a front end that
//! supplies deopt state for polls must know them.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::ir::{Block, Builder, NewOp, Op, Region};
use hashbrown::{HashMap, HashSet};

use super::{
    BackEdgePoll, Settings,
    back_edges::unpolled_back_edges,
    counted::trip_bounds,
    entry, exemptions,
    flow::Flow,
    statistics::{Placement, Verdict},
    survey::Survey,
};
use crate::{
    analysis::{DepthFirst, Node},
    ir::{Kind, Kinds, split_edge},
    program::{Function, Program, strategy::CallExemption},
};

pub fn insert<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    settings: Settings,
    survey: &Survey<'c>,
) -> Placement<'c> {
    let (always_stopping, placement) = Default::default();
    let mut placer = Placer { settings, kinds: &program.kinds, always_stopping, placement };
    let flow = Flow::new(function.body).expect("it has a body");
    let anchor = settings.entry.then(|| entry::anchor(program, function, &flow));
    if let Some(anchor) = anchor.filter(|_| survey.has_escape) {
        entry::keep_escape_ahead(function, anchor);
    }
    if let Some(anchor) = anchor.filter(|anchor| !anchor.is("gc.poll")) {
        placer.poll_before(anchor);
        placer.placement.entry_polls = 1;
    }
    if settings.back_edges != BackEdgePoll::None {
        // Inner ops first: an op stops if its regions do.
        for &op in survey.structured.iter().rev() {
            placer.visit_structured(op);
        }
        placer.poll_cycles(&flow);
    }
    placer.placement
}

struct Placer<'a, 'c> {
    settings: Settings,
    kinds: &'a Kinds<'c>,
    /// Ops with regions that reach a safepoint whichever way they run.
    always_stopping: HashSet<Op<'c>>,
    placement: Placement<'c>,
}

impl<'c> Placer<'_, 'c> {
    fn poll_before(&mut self, op: Op<'c>) {
        self.placement.polls.push(Builder::before(op).create(NewOp::named("gc.poll")));
    }

    fn block_stops(&self, block: Block<'c>) -> bool {
        block.ops().any(|op| match self.kinds.of(op) {
            Kind::Poll => true,
            Kind::Statepoint => self.settings.exemption != CallExemption::Never,
            _ => op.has_regions() && self.always_stopping.contains(&op),
        })
    }

    fn region_stops(&self, region: Region<'c>) -> bool {
        region.entry().is_some_and(|entry| self.block_stops(entry))
    }

    fn visit_structured(&mut self, op: Op<'c>) {
        let branching = op.regions().filter(|region| region.blocks().nth(1).is_some());
        branching.filter_map(Flow::new).for_each(|flow| self.poll_cycles(&flow));
        if op.traits().loop_like {
            self.poll_structured_loop(op);
        }

        let on_every_path = self.settings.exemption != CallExemption::Dominating;
        let stops = match op.name().as_str() {
            "scf.if" | "scf.index_switch" | "affine.if" => {
                on_every_path && op.regions().all(|region| self.region_stops(region))
            }
            "scf.while" | "scf.execute_region" => {
                op.regions().take(1).all(|region| self.region_stops(region))
            }
            _ => false,
        };
        if stops {
            self.always_stopping.insert(op);
        }
    }

    fn poll_structured_loop(&mut self, looping: Op<'c>) {
        let trips = exemptions::structured_trips(looping);
        // Each trip runs every region of a loop.
        let stops = looping.regions().any(|region| self.region_stops(region));
        let verdict = self.verdict(trips, stops);
        self.placement.loops.push((looping.location(), verdict));
        if let (Verdict::Polled, Some(body)) = (verdict, looping.regions().next_back()) {
            let exits = body.blocks().filter_map(Block::terminator);
            exits
                .filter(|exit| exit.successors().len() == 0)
                .for_each(|exit| self.poll_before(exit));
        }
    }

    fn verdict(&self, trips: Option<u128>, stops: bool) -> Verdict {
        let fits = |&trips: &u128| {
            self.settings.trip_width.is_some_and(|width| exemptions::fits(trips, width))
        };
        match (trips.filter(fits), stops) {
            (Some(trips), _) => Verdict::Counted(trips),
            (None, true) => Verdict::Stops,
            (None, false) => Verdict::Polled,
        }
    }

    fn poll_cycles(&mut self, flow: &Flow<'c>) {
        let mut back_edges = DepthFirst::new(&flow.graph).back_edges;
        if back_edges.is_empty() {
            return;
        }
        back_edges.sort_unstable();
        let mut stops: SecondaryMap<Node, bool> = SecondaryMap::with_capacity(flow.blocks.len());
        for (node, &block) in &flow.blocks {
            stops[node] = self.block_stops(block);
        }
        let free = unpolled_back_edges(&flow.graph, |node| stops[node], self.settings.exemption);
        let bounds = self.settings.trip_width.map_or_else(HashMap::new, |_| trip_bounds(flow));

        let mut polled_latch = None;
        for edge in back_edges {
            let (branch, successor) = flow.branches[edge];
            let stops = free.binary_search(&edge).is_err();
            let verdict = self.verdict(bounds.get(&edge).copied(), stops);
            self.placement.loops.push((branch.location(), verdict));
            if verdict != Verdict::Polled || polled_latch == Some(branch) {
                continue;
            } else if self.settings.back_edges == BackEdgePoll::OnEdge
                && can_split(branch, successor)
            {
                self.poll_before(split_edge(branch, successor, &[]));
            } else {
                self.poll_before(branch);
                polled_latch = Some(branch);
            }
        }
    }
}

/// An edge of an invoke, or of a jump to an address, must end where it does.
pub fn can_split(branch: Op, successor: usize) -> bool {
    let is_fixed = match branch.name().as_str() {
        "gc.invoke" | "llvm.indirectbr" => true,
        "llvm.invoke" => successor == 1,
        _ => false,
    };
    branch.successors().len() > 1 && !is_fixed
}
