//! Inserts polls into one function, whose calls have been marked.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::ir::{Block, Builder, NewOp, Op, Region};
use hashbrown::HashSet;

use super::{BackEdgePoll, Settings, back_edges::unpolled_back_edges};
use crate::{
    analysis::Node,
    ir::{Cfg, Kind, Kinds, split_edge},
    program::{Function, Program, strategy::CallExemption},
};

/// Returns the first poll that it added.
pub fn insert<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    settings: Settings,
) -> Option<Op<'c>> {
    let mut placer = Placer {
        settings,
        kinds: Kinds::default(),
        always_stopping: HashSet::new(),
        first_poll: None,
    };
    if settings.entry {
        placer.poll_at_entry(program, function.entry());
    }
    if settings.back_edges != BackEdgePoll::None {
        let structured: Vec<Op> = function.op.descendants().filter(|op| op.has_regions()).collect();
        // Inner ops first: an op stops if its regions do.
        for &op in structured.iter().rev() {
            placer.visit_structured(op);
        }
        placer.poll_cycles(function.body);
    }
    placer.first_poll
}

struct Placer<'c> {
    settings: Settings,
    kinds: Kinds<'c>,
    /// Ops with regions that reach a safepoint whichever way they run.
    always_stopping: HashSet<Op<'c>>,
    first_poll: Option<Op<'c>>,
}

impl<'c> Placer<'c> {
    fn poll_before(&mut self, op: Op<'c>) {
        let poll = Builder::before(op).create(NewOp::named("gc.poll"));
        self.first_poll.get_or_insert(poll);
    }

    /// The poll waits for the first op that may take long, since fewer references are live by then.
    fn poll_at_entry(&mut self, program: &Program<'c>, entry: Block<'c>) {
        let anchor = entry.ops().find(|&op| match self.kinds.of(op) {
            Kind::Statepoint | Kind::Poll | Kind::Alloc => true,
            Kind::Call if program.calls.is_guaranteed_tail(op) => true,
            _ => op.has_regions() || op.next().is_none(),
        });
        if let Some(anchor) = anchor.filter(|&op| self.kinds.of(op) != Kind::Poll) {
            self.poll_before(anchor);
        }
    }

    fn block_stops(&mut self, block: Block<'c>) -> bool {
        block.ops().any(|op| match self.kinds.of(op) {
            Kind::Poll => true,
            Kind::Statepoint => self.settings.exemption != CallExemption::Never,
            _ => op.has_regions() && self.always_stopping.contains(&op),
        })
    }

    fn region_stops(&mut self, region: Region<'c>) -> bool {
        region.entry().is_some_and(|entry| self.block_stops(entry))
    }

    fn visit_structured(&mut self, op: Op<'c>) {
        op.regions().for_each(|region| self.poll_cycles(region));

        // Each trip runs every region of a loop.
        if op.traits().loop_like
            && !self.is_short(op)
            && !op.regions().any(|region| self.region_stops(region))
            && let Some(body) = op.regions().next_back()
        {
            let exits = body.blocks().filter_map(Block::terminator);
            for exit in exits.filter(|exit| exit.successors().len() == 0) {
                self.poll_before(exit);
            }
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

    fn is_short(&self, looping: Op<'c>) -> bool {
        let Some(limit) = self.settings.trip_width else {
            return false;
        };
        let by_count = looping.trip_count().map(|count| u64::BITS - count.leading_zeros());
        let by_type = || looping.loop_counter()?.ty().integer_width();
        by_count.or_else(by_type).is_some_and(|width| width <= limit)
    }

    fn poll_cycles(&mut self, region: Region<'c>) {
        if region.blocks().nth(1).is_none() {
            return;
        }
        let cfg = Cfg::new(region);
        let mut stops: SecondaryMap<Node, bool> = SecondaryMap::with_capacity(cfg.blocks.len());
        for (node, &block) in &cfg.blocks {
            stops[node] = self.block_stops(block);
        }
        let mut last_latch = None;
        for edge in unpolled_back_edges(&cfg.graph, |node| stops[node], self.settings.exemption) {
            let (branch, successor) = cfg.branch(edge);
            if self.settings.back_edges == BackEdgePoll::OnEdge && branch.successors().len() > 1 {
                self.poll_before(split_edge(branch, successor, &[]));
            } else if last_latch.replace(branch) != Some(branch) {
                self.poll_before(branch);
            }
        }
    }
}
