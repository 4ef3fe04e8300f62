//! Chooses which statepoints of a function find their roots in the frame.

use cranelift_entity::EntityRef;

use super::{
    Facts,
    points::{LiveRange, Zones},
    reloads::{self, Reloads},
};
use crate::{
    graph::Node,
    rewrite::{
        bases::Base,
        snapshot::{Ref, Site},
    },
};

/// A function with no more relocates and block arguments than this keeps them: they cost the back
/// end little, and the rules can see through them.
const FEW_RELOCATES: usize = 12;
/// With more than this many for each slow path, saving registers there costs more than it gains.
pub const RELOCATES_PER_SLOW_PATH: usize = 16;

/// The zones between the statepoints that use the frame, with what is reloaded in them.
///
/// Slow paths do not cut zones, so that a loop which only polls or allocates keeps its references in
/// registers. Unless the frame `is_forced`, there is none where relocates are cheaper.
pub fn choose(
    facts: &Facts,
    is_slow: impl Fn(Site) -> bool,
    is_forced: bool,
) -> Option<(Zones, Reloads)> {
    let definition = |value: Ref, _| facts.points.at(facts.snapshot.definitions[value].at);
    if !is_forced && !relocates_exceed(facts, definition, FEW_RELOCATES) {
        return None;
    }
    let slow = Vec::from_iter(facts.snapshot.sites.keys().map(is_slow));
    let mut zones = Zones::new(&facts.points, |site| !slow[site.index()]);
    let mut entrances = zones.loop_entrances(&facts.points);

    let fresh_since = |value, used: Node| match definition(value, used) {
        defined if zones.of(defined) == zones.of(used) => defined,
        _ => entrances[used],
    };
    let slow_paths = slow.iter().filter(|&&slow| slow).count();
    if slow_paths > 0
        && relocates_exceed(facts, fresh_since, RELOCATES_PER_SLOW_PATH * (slow_paths + 1))
    {
        zones = Zones::new(&facts.points, |_| true);
        entrances = zones.loop_entrances(&facts.points);
    }
    let reloads = reloads::plan(facts, &zones, &entrances);
    // A relocate is a store and a load too, unless the back end finds the value still in its slot.
    let pays = is_forced || relocates_exceed(facts, definition, reloads.spilled.len());
    (pays && !reloads.repairs.is_empty()).then_some((zones, reloads))
}

/// Whether it takes more than `limit` relocates and block arguments to bring each reference to each
/// of its uses, from the `source` that is given for the two.
fn relocates_exceed(facts: &Facts, source: impl Fn(Ref, Node) -> Node, limit: usize) -> bool {
    let mut demands = Vec::new();
    for used in &facts.snapshot.uses {
        let (value, point) = (facts.chains.root(used.value), facts.points.at(used.at));
        if !facts.excluded[value.index()] && facts.bases.of(value) != Base::Null {
            let source = source(value, point);
            let is_stale = facts.epochs.of(source) != facts.epochs.of(point);
            demands.extend(is_stale.then_some((value, source, point)));
        }
    }
    demands.sort_unstable();
    let (mut range, mut count) = (LiveRange::new(&facts.points, &facts.epochs), 0);
    demands.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).any(|group| {
        range.walk(group[0].1, group.iter().map(|demand| demand.2), |_| count += 1);
        count > limit
    })
}
