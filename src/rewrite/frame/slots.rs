//! Decides where each base is spilled, which slot it gets, and which statepoints list that slot.
//!
//! Spills get their slots in an order that puts dominators first. Of two that are live in one epoch,
//! the earlier is then live in the epoch where the later is stored, so looking there is enough.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::{
    Facts,
    cost::RELOCATES_PER_SLOW_PATH,
    points::{LiveRange, Zones},
    reloads::{Reloads, Spill, Spilled},
};
use crate::{
    graph::Node,
    rewrite::{plan::MOST_VALUES, snapshot::Site},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Store {
    pub slot: u32,
    /// The point at whose start it goes, unless it goes right behind the definition.
    pub later: Option<Node>,
}

pub struct Slots {
    pub stores: PrimaryMap<Spill, Store>,
    /// The slots that are live behind each site.
    pub listed: SecondaryMap<Site, Vec<u32>>,
}

/// Numbers the slots from `first`. It fails if the lists would have more than [`MOST_VALUES`]
/// entries.
pub fn assign(facts: &Facts, zones: &Zones, reloads: &Reloads, first: u32) -> Option<Slots> {
    let Facts { points, epochs, .. } = facts;
    let defined = |spilled: &Spilled| points.at(facts.snapshot.definitions[spilled.beside].at);
    let mut range = LiveRange::new(points, epochs);
    let mut order = spill_points(facts, zones, reloads);
    // A spill that waits behind a slow path needs a relocate there, so only so many do.
    let mut waiting: SecondaryMap<Node, usize> = SecondaryMap::new();
    let crowds = order.iter().any(|&(spill, point)| {
        let mut most = 0;
        range.walk(defined(&reloads.spilled[spill]), [point].into_iter(), |epoch| {
            waiting[epoch] += 1;
            most = most.max(waiting[epoch]);
        });
        most > RELOCATES_PER_SLOW_PATH
    });
    if crowds {
        order = spill_points(facts, epochs, reloads);
    }
    order.sort_by_key(|&(_, point)| points.rank(epochs.of(point)));

    let mut slots = Slots {
        stores: reloads.spilled.keys().map(|_| Store { slot: 0, later: None }).collect(),
        listed: SecondaryMap::new(),
    };
    let mut taken: SecondaryMap<Node, SlotSet> = SecondaryMap::new();
    let mut entries = 0;
    for (spill, point) in order {
        let spilled = &reloads.spilled[spill];
        let free = taken[epochs.of(point)].first_absent();
        taken[epochs.of(point)].insert(free);
        let later = Some(point).filter(|&point| point != defined(spilled));
        slots.stores[spill] = Store { slot: first + free, later };
        range.walk(point, spilled.reloaded_in.iter().copied(), |epoch| {
            taken[epoch].insert(free);
            if let Some(site) = points.site_before(epoch) {
                slots.listed[site].push(first + free);
                entries += 1;
            }
        });
        if entries > MOST_VALUES {
            return None;
        }
    }
    Some(slots)
}

/// Each spill with its point: as late as can be in the zone of its definition, but in no deeper loop.
fn spill_points(facts: &Facts, zones: &Zones, reloads: &Reloads) -> Vec<(Spill, Node)> {
    let (points, entrances) = (&facts.points, zones.loop_entrances(&facts.points));
    let mut climbed = vec![None; points.graph.node_count()];
    Vec::from_iter(reloads.spilled.iter().map(|(spill, spilled)| {
        let defined = points.at(facts.snapshot.definitions[spilled.beside].at);
        let mut is_new = |zone: Node| climbed[zone.index()].replace(spill) != Some(spill);
        let latest = latest_point(facts, zones, defined, &spilled.reloaded_in, &mut is_new);
        let outside = Some(entrances[latest]).filter(|&at| points.dominates(defined, at));
        (spill, outside.unwrap_or(latest))
    }))
}

/// The last point in the zone of the definition that dominates all reloads. A path that makes no
/// call then stores nothing.
fn latest_point(
    facts: &Facts,
    zones: &Zones,
    defined: Node,
    reloads: &[Node],
    is_new: &mut impl FnMut(Node) -> bool,
) -> Node {
    let points = &facts.points;
    let exits = reloads.iter().filter_map(|&(mut point)| {
        while zones.of(point) != zones.of(defined) {
            point = points.parent(Some(zones.of(point)).filter(|&zone| is_new(zone))?);
        }
        Some(point)
    });
    let point = exits.reduce(|a, b| points.common_dominator(a, b)).unwrap_or(defined);
    // The sites of an invoke start its successors, but its call is made in the block before.
    let follows_invoke =
        points.site_after(point).is_some_and(|at| facts.snapshot.sites[at].ways > 1);
    if follows_invoke { points.parent(point) } else { point }
}

#[derive(Clone, Default)]
struct SlotSet(smallvec::SmallVec<[u64; 2]>);

impl SlotSet {
    fn insert(&mut self, slot: u32) {
        let word = slot as usize / 64;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] |= 1 << (slot % 64);
    }

    fn first_absent(&self) -> u32 {
        let full = self.0.iter().take_while(|&&word| word == u64::MAX).count();
        64 * full as u32 + self.0.get(full).map_or(0, |word| word.trailing_ones())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        graph::testing::graph,
        rewrite::{
            bases::Bases,
            frame::reloads,
            snapshot::{Origin, Ref, Snapshot, Use},
        },
    };

    fn use_in(function: &mut Snapshot, block: u32, value: Ref) {
        let at = function.exits[Node::from_index(block)];
        function.uses.push(Use { value, at });
    }

    fn assigned(function: &Snapshot, cuts: impl Fn(Site) -> bool) -> (Reloads, Slots) {
        let bases = Bases::new(function);
        let facts = Facts::of(function, &bases);
        let zones = Zones::new(&facts.points, cuts);
        let reloads = reloads::plan(&facts, &zones, &zones.loop_entrances(&facts.points));
        let slots = assign(&facts, &zones, &reloads, 0).unwrap();
        (reloads, slots)
    }

    #[test]
    fn references_that_are_never_live_together_share_a_slot() {
        let cfg = graph(1, &[]);
        let mut function = Snapshot::new(&cfg);
        let lasting = function.define(Node::ROOT, Origin::Base);
        for _ in 0..2 {
            let brief = function.define(Node::ROOT, Origin::Base);
            function.add_site(Node::ROOT);
            use_in(&mut function, 0, brief);
            function.add_site(Node::ROOT);
        }
        use_in(&mut function, 0, lasting);
        let lists = Vec::from_iter(assigned(&function, |_| true).1.listed.values().cloned());
        assert_eq!(lists, [vec![0, 1], vec![1], vec![1, 0], vec![1]]);
    }

    #[test]
    fn a_path_without_a_call_stores_nothing() {
        let cfg = graph(3, &[(0, 1), (0, 2)]);
        let mut function = Snapshot::new(&cfg);
        let value = function.define(Node::ROOT, Origin::Base);
        function.add_site(Node::new(2));
        use_in(&mut function, 2, value);
        let stores = assigned(&function, |_| true).1.stores;
        assert_eq!(stores[Spill::new(0)].later, Some(Node::new(2)));
    }

    #[test]
    fn many_spills_do_not_wait_behind_a_slow_path() {
        for (count, waits) in
            [(RELOCATES_PER_SLOW_PATH, true), (RELOCATES_PER_SLOW_PATH + 1, false)]
        {
            let cfg = graph(1, &[]);
            let mut function = Snapshot::new(&cfg);
            let values =
                Vec::from_iter((0..count).map(|_| function.define(Node::ROOT, Origin::Base)));
            let [_poll, call] = [(); 2].map(|()| function.add_site(Node::ROOT));
            values.into_iter().for_each(|value| use_in(&mut function, 0, value));
            let stores = assigned(&function, |site| site == call).1.stores;
            assert!(stores.values().all(|store| store.later.is_some() == waits));
        }
    }

    #[test]
    fn a_loop_that_only_polls_reloads_ahead_of_itself() {
        let cfg = graph(3, &[(0, 1), (1, 1), (1, 2)]);
        let mut function = Snapshot::new(&cfg);
        let value = function.define(Node::ROOT, Origin::Base);
        let call = function.add_site(Node::ROOT);
        let poll = function.add_site(Node::new(1));
        use_in(&mut function, 1, value);
        let (reloads, slots) = assigned(&function, |site| site == call);
        assert_eq!(reloads.spilled[Spill::new(0)].reloaded_in, [Node::new(3)]);
        assert_eq!((slots.listed[call].len(), slots.listed[poll].len()), (1, 0));
    }
}
