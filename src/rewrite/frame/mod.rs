//! Root frames: a reference is stored once, and loaded again where it is used.
//!
//! That costs a function its definitions plus its uses, where relocates cost its references times
//! its statepoints. It is a step ahead of the rewrite proper, which then relocates whatever is
//! still stale: what crosses only slow paths, and the few kinds of value that get no slot.
//!
//! [`points`] describes the function; [`cost`] chooses the statepoints that use the frame;
//! [`reloads`] and [`slots`] decide, without MLIR; and [`apply`] edits.

mod apply;
mod cost;
mod points;
mod reloads;
mod slots;

use cranelift_entity::EntityRef;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Op, Value},
};
use points::{Points, Zones};

use super::{
    Rewriter,
    bases::Bases,
    refusals,
    remat::Chains,
    scan::Handles,
    snapshot::{Origin, Ref, Site, Snapshot},
};
use crate::{
    diagnostic::Outcome,
    graph::{Graph, Node},
    model::{Flow, Kind, Meaning, RootForm},
};

/// What the decisions are made from.
struct Facts<'a> {
    snapshot: &'a Snapshot<'a>,
    bases: &'a Bases,
    chains: Chains,
    points: Points,
    /// Between any two statepoints.
    epochs: Zones,
    /// By reference, whether it is left to the relocates.
    excluded: Vec<bool>,
}

impl<'c> Rewriter<'_, 'c> {
    /// Moves references into the frame if that is wanted, and says whether it has changed anything.
    pub(super) fn spill(
        &self,
        flow: &Flow<'c>,
        (snapshot, handles): (&Snapshot, &Handles<'c>),
        bases: &Bases,
        first_slot: u32,
    ) -> Outcome<'c, bool> {
        let is_lowered = handles.sites.values().any(|site| site.way.is_none());
        if self.form() == RootForm::Relocates || is_lowered || snapshot.uses.is_empty() {
            return Ok(false);
        }
        let points = Points::new(snapshot);
        let facts = Facts {
            snapshot,
            bases,
            chains: Chains::new(snapshot, bases, self.options.remat),
            epochs: Zones::new(&points, |_| true),
            points,
            excluded: excluded(snapshot, |value| has_slot_form(handles.values[value])),
        };
        let site = |site: Site| handles.sites[site].op;
        let is_slow = |at| self.form() == RootForm::Cheapest && self.program.is_slow_path(site(at));
        // LLVM's ordinary landing pads have no token to relocate from.
        let is_forced =
            self.form() == RootForm::Frames || snapshot.sites.keys().map(site).any(catches);
        let Some((zones, reloads)) = cost::choose(&facts, is_slow, is_forced) else {
            return Ok(false);
        };
        let slots = slots::assign(&facts, &zones, &reloads, first_slot)
            .ok_or_else(|| refusals::too_large(self.function))?;
        apply::Editor::new(flow, handles, &facts.points, &slots).apply(&reloads);
        Ok(true)
    }
}

/// Whether `op` is an invoke whose pad takes the exception.
fn catches(op: Op) -> bool {
    let pad = Statepoint::of(op).and_then(Statepoint::landing_pad);
    pad.is_some_and(|pad| pad.exception().is_some())
}

/// Whether `value` is one word, with a place behind its definition to spill it at.
fn has_slot_form(value: Value) -> bool {
    value.ty().is_gc_operand() && value.defining_op().is_none_or(|op| op.successors().len() == 0)
}

/// The references that cannot be spilled, or whose base may be one of those.
fn excluded(snapshot: &Snapshot, has_slot_form: impl Fn(Ref) -> bool) -> Vec<bool> {
    use Origin::{BaseOf, Holder, Opaque, Relocated};
    let values = || snapshot.definitions.keys();
    let is_odd = |&value: &Ref| {
        let origin = snapshot.definitions[value].origin;
        matches!(origin, Opaque | Holder | BaseOf(_) | Relocated(_)) || !has_slot_form(value)
    };
    let node = |value: Ref| Node::new(value.index());
    let odd = Vec::from_iter(values().filter(is_odd).map(node));
    if odd.is_empty() {
        return vec![false; snapshot.definitions.len()];
    }
    let edges =
        values().flat_map(|to| snapshot.sources(to).iter().map(move |&s| (node(s), node(to))));
    Graph::new(snapshot.definitions.len(), edges.collect()).reachable_from(odd)
}

impl Rewriter<'_, '_> {
    /// Takes every reference out of its slot again, so that new statepoints can be given their roots.
    pub fn dissolve_frame(&self) {
        for op in Vec::from_iter(self.function.op.descendants()) {
            match op.kind() {
                Kind::Spill => {
                    let reloads = Vec::from_iter(op.result().uses());
                    reloads
                        .into_iter()
                        .for_each(|(reload, _)| reload.replace_with([op.operand(0)]));
                    op.erase();
                }
                Kind::RootSlot => op.erase(),
                _ => Statepoint::of(op).into_iter().for_each(|it| it.set_slots([])),
            }
        }
    }
}

#[cfg(test)]
impl<'a> Facts<'a> {
    fn of(snapshot: &'a Snapshot<'a>, bases: &'a Bases) -> Self {
        let points = Points::new(snapshot);
        Self {
            snapshot,
            bases,
            chains: Chains::new(snapshot, bases, Default::default()),
            epochs: Zones::new(&points, |_| true),
            points,
            excluded: excluded(snapshot, |_| true),
        }
    }
}
