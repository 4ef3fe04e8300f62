//! Liveness and SSA repair in one: decides every value that the rewrite adds.
//!
//! Each stale use asks for its reference in its own epoch. If a statepoint starts that epoch, the
//! answer is a relocate, which asks for the reference and its base in the epoch before. If a block
//! does, the answer is a block argument, which asks along each incoming edge. The asking ends at
//! the epoch of the definition, which every path meets since the definition dominates the use.
//!
//! Each question is answered once and adds one value, so the time is linear in the output, and
//! there is no live set for any block. The block arguments are those of pruned, minimal SSA.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::{HashMap, HashSet, hash_map::Entry};

use super::{
    bases::{Base, Bases},
    epochs::{Epoch, Epochs},
    remat::{Chains, Remat, RematPlace},
    snapshot::{Held, Origin, Ref, Site, Snapshot, Stretch},
};
use crate::graph::Node;

/// A value that the rewrite adds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct New(u32);
entity_impl!(New, "v");

/// What stands for a reference in some epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Null,
    Original(Ref),
    New(New),
}

/// What a new value stands for: a reference of the function, or the base beside a merge.
pub type Subject = Base;

/// How a new value is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// Relocates `before`. `base` is the relocate of its base at the same statepoint.
    Relocate { site: Site, before: Version, base: New },
    /// A block argument, with a range of [`Plan::inputs`] in the order of the incoming edges.
    Argument { block: Node, inputs: Range<usize> },
    /// A select on the same condition as the merge that it is the base of.
    Select([Version; 2]),
    /// A copy of the vector op that it is the base of, on the bases of that op's inputs.
    Lanes([Version; 2]),
    /// A vector with one base in every lane.
    Splat(Version),
    /// A copy of the subject's op on another operand, placed in front of the use with this index.
    Recompute { from: Version, user: usize },
    /// The same, placed behind the relocates of a site.
    RecomputeAfter { from: Version, site: Site },
}

#[derive(Default)]
pub struct Plan {
    pub values: PrimaryMap<New, (Subject, Recipe)>,
    pub inputs: Vec<Version>,
    /// Each stale use, by its index, with the value that it takes instead. They are in order.
    pub repairs: Vec<(usize, Version)>,
    /// What each question about a base comes to.
    pub bases: Vec<(Ref, Version)>,
    /// The relocates of derived pointers that the runtime reads, which may have no other use.
    pub held: HashSet<New>,
    pub doubts: Vec<Doubt>,
    /// How many values there were once each use had been repaired.
    pub values_after_use: Vec<usize>,
}

/// A value that is needed across a statepoint, but may not come out right. An opaque reference is
/// taken for a base, and an aggregate is left as it is.
#[derive(Debug, PartialEq, Eq)]
pub struct Doubt {
    pub value: Ref,
    /// The index of a use that needs it, unless only the runtime does.
    pub user: Option<usize>,
}

/// No function gets more relocates and block arguments than this.
pub const MOST_VALUES: usize = 10_000_000;

/// Plans the rewrite, unless it would add more than [`MOST_VALUES`].
pub fn plan(snapshot: &Snapshot, bases: &Bases, remat: Remat) -> Option<Plan> {
    let mut planner = Planner {
        snapshot,
        bases,
        epochs: Epochs::new(snapshot),
        chains: Chains::new(snapshot, bases, remat),
        recomputed: SecondaryMap::new(),
        answers: HashMap::with_capacity(snapshot.uses.len()),
        open: Vec::new(),
        user: None,
        doubted: HashSet::new(),
        plan: Plan::default(),
    };
    for index in 0..snapshot.uses.len() {
        planner.user = Some(index);
        planner.repair(index);
        planner.answer_all();
        planner.plan.values_after_use.push(planner.plan.values.len());
    }
    planner.user = None;
    let mut seen = HashSet::new();
    for &held in snapshot.held.iter().filter(|held| seen.insert((held.value, held.site))) {
        planner.hold(held);
    }
    for (value, definition) in &snapshot.definitions {
        if let Origin::BaseOf(_) = definition.origin {
            let base = planner.base_of(Subject::Value(value));
            let version = planner.ask(base, planner.defined_in(value));
            planner.plan.bases.push((value, version));
        }
    }
    planner.answer_all();
    (planner.plan.values.len() <= MOST_VALUES).then_some(planner.plan)
}

struct Planner<'a> {
    snapshot: &'a Snapshot<'a>,
    bases: &'a Bases,
    epochs: Epochs,
    chains: Chains,
    /// The latest copy of each cheap pointer. Later uses in the same stretch share it.
    recomputed: SecondaryMap<Ref, Option<(Stretch, New)>>,
    answers: HashMap<(Subject, Epoch), New>,
    /// The values that have been promised but have no recipe yet.
    open: Vec<(New, Epoch)>,
    /// The use that is being repaired.
    user: Option<usize>,
    doubted: HashSet<Ref>,
    plan: Plan,
}

impl Planner<'_> {
    fn origin(&self, value: Ref) -> Origin {
        self.snapshot.definitions[value].origin
    }

    fn defined_in(&self, value: Ref) -> Epoch {
        self.epochs.at(self.snapshot.definitions[value].at)
    }

    fn is_fresh(&self, value: Ref, epoch: Epoch) -> bool {
        self.bases.of(value) == Base::Null || self.defined_in(value) == epoch
    }

    fn doubt(&mut self, value: Ref) {
        if self.doubted.insert(value) {
            self.plan.doubts.push(Doubt { value, user: self.user });
        }
    }

    fn repair(&mut self, user: usize) {
        let used = self.snapshot.uses[user];
        if !self.is_fresh(used.value, self.epochs.at(used.at)) {
            let version = self.recompute_or_ask(used.value, user);
            self.plan.repairs.push((user, version));
        }
    }

    /// Recurses at most [`super::remat::LONGEST_CHAIN`] deep.
    fn recompute_or_ask(&mut self, value: Ref, user: usize) -> Version {
        let (subject, here) = (Subject::Value(value), self.snapshot.uses[user].at);
        match (self.chains.source(value, RematPlace::AtUses, 1), self.recomputed[value]) {
            (None, _) => self.ask(subject, self.epochs.at(here)),
            (_, Some((stretch, copy))) if stretch == here => Version::New(copy),
            (Some(from), _) => {
                let from = self.recompute_or_ask(from, user);
                let copy = self.plan.values.push((subject, Recipe::Recompute { from, user }));
                self.recomputed[value] = Some((here, copy));
                Version::New(copy)
            }
        }
    }

    /// What `value` is computed from behind a site, if it is.
    fn source_after(&self, value: Ref, site: Site) -> Option<Ref> {
        self.chains.source(value, RematPlace::AfterStatepoints, self.snapshot.sites[site].ways)
    }

    /// Relocates the very value that the statepoint takes, even one that is cheap to compute again:
    /// only that tells the runtime its base.
    fn hold(&mut self, Held { value, site, user }: Held) {
        let (subject, after) = (Subject::Value(value), Epoch(Stretch::After(site)));
        let source = self.chains.source(value, RematPlace::AtUses, 1);
        let version = match source.or(self.source_after(value, site)) {
            Some(_) if self.bases.of(value) != Base::Null => {
                let repairs = &self.plan.repairs;
                let repair =
                    user.and_then(|user| repairs.binary_search_by_key(&user, |r| r.0).ok());
                let before = repair.map_or(Version::Original(value), |index| repairs[index].1);
                let base = self.base_of(subject);
                let recipe = Recipe::Relocate { site, before, base: self.promise(base, after) };
                Version::New(self.plan.values.push((subject, recipe)))
            }
            _ => self.ask(subject, after),
        };
        if let Version::New(new) = version
            && self.plan.values[new].0 == subject
            && self.bases.of(value) != subject
        {
            self.plan.held.insert(new);
        }
    }

    fn ask(&mut self, subject: Subject, epoch: Epoch) -> Version {
        let clobbered =
            matches!(epoch.0, Stretch::After(site) if self.snapshot.sites[site].clobbers);
        match subject {
            Subject::Null => Version::Null,
            Subject::Value(value) if self.is_fresh(value, epoch) => Version::Original(value),
            Subject::Value(value) if self.origin(value) == Origin::Holder => {
                self.doubt(value);
                Version::Original(value)
            }
            // The base of a base is never another such question, so this recurses once.
            Subject::Value(value) if matches!(self.origin(value), Origin::BaseOf(_)) => {
                self.ask(self.bases.of(value), epoch)
            }
            Subject::Value(_) if clobbered => Version::Null,
            Subject::Parallel(merge) if clobbered && self.defined_in(merge) != epoch => {
                Version::Null
            }
            _ => Version::New(self.promise(subject, epoch)),
        }
    }

    fn promise(&mut self, subject: Subject, epoch: Epoch) -> New {
        match self.answers.entry((subject, epoch)) {
            Entry::Occupied(answer) => *answer.get(),
            Entry::Vacant(answer) => {
                let unanswered = Recipe::Select([Version::Null; 2]);
                let new = self.plan.values.push((subject, unanswered));
                self.open.push((new, epoch));
                *answer.insert(new)
            }
        }
    }

    fn base_of(&mut self, subject: Subject) -> Subject {
        let Subject::Value(value) = subject else {
            return subject;
        };
        let base = self.bases.of(value);
        if let Base::Value(base) = base
            && self.origin(base) == Origin::Opaque
        {
            self.doubt(base);
        }
        base
    }

    fn answer_all(&mut self) {
        while let Some((new, epoch)) =
            self.open.pop().filter(|_| self.plan.values.len() <= MOST_VALUES)
        {
            let subject = self.plan.values[new].0;
            self.plan.values[new].1 = match (subject, epoch.0) {
                (Subject::Parallel(merge), _) if self.defined_in(merge) == epoch => {
                    self.parallel(merge, epoch)
                }
                (_, Stretch::Entry(block)) => self.argument(block, |_| subject),
                (_, Stretch::After(site)) => self.cross(new, site),
            };
        }
    }

    /// The recipe for `new`, which stands for its subject behind `site`.
    fn cross(&mut self, new: New, site: Site) -> Recipe {
        let (subject, epoch) = (self.plan.values[new].0, Epoch(Stretch::After(site)));
        if let Subject::Value(value) = subject
            && let Some(from) = self.source_after(value, site)
        {
            return Recipe::RecomputeAfter { from: self.ask(Subject::Value(from), epoch), site };
        }
        let base = self.base_of(subject);
        Recipe::Relocate {
            site,
            before: self.ask(subject, self.epochs.at(self.snapshot.sites[site].before)),
            // The base was defined no later than the subject, so it is stale too.
            base: if base == subject { new } else { self.promise(base, epoch) },
        }
    }

    fn parallel(&mut self, merge: Ref, epoch: Epoch) -> Recipe {
        let sources = self.snapshot.sources(merge).iter();
        let bases: Vec<_> = sources.map(|&source| self.base_of(Subject::Value(source))).collect();
        let definition = self.snapshot.definitions[merge];
        let mut both = || [bases[0], bases[1]].map(|base| self.ask(base, epoch));
        match (definition.origin, definition.at) {
            (Origin::Argument(_), Stretch::Entry(block)) => {
                self.argument(block, |edge| bases[edge])
            }
            (Origin::Spread(..), _) => Recipe::Splat(self.ask(bases[0], epoch)),
            (Origin::Lanes(_), _) => Recipe::Lanes(both()),
            _ => Recipe::Select(both()),
        }
    }

    /// An argument of `block` that takes `subject_on` each incoming edge, by position.
    fn argument(&mut self, block: Node, subject_on: impl Fn(usize) -> Subject) -> Recipe {
        let start = self.plan.inputs.len();
        for (edge, source) in self.snapshot.cfg.predecessors(block).enumerate() {
            let input = self.ask(subject_on(edge), self.epochs.at(self.snapshot.exits[source]));
            self.plan.inputs.push(input);
        }
        let inputs = start..self.plan.inputs.len();
        Recipe::Argument { block, inputs }
    }
}

impl Plan {
    /// The new values for which `place` has an answer, grouped by it and in the order in which
    /// their subjects were defined, bases before what is derived from them.
    pub fn grouped<P: EntityRef>(&self, place: impl Fn(&Recipe) -> Option<P>) -> Vec<(P, New)> {
        let rank = |subject| match subject {
            Subject::Null => 0,
            Subject::Parallel(merge) => 2 * merge.as_u32(),
            Subject::Value(value) => 2 * value.as_u32() + 1,
        };
        let keyed = self.values.iter().filter_map(|(new, (subject, recipe))| {
            Some((place(recipe)?.index() as u32, rank(*subject), new))
        });
        let mut keyed: Vec<(u32, u32, New)> = keyed.collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(place, _, new)| (P::new(place as usize), new)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{graph::testing::graph, rewrite::snapshot::Use};

    fn use_in(function: &mut Snapshot, block: Node, value: Ref) {
        let at = function.exits[block];
        function.uses.push(Use { value, at });
    }

    fn planned(function: &Snapshot, threshold: u32) -> Plan {
        plan(function, &Bases::new(function), Remat { threshold, place: RematPlace::AtUses })
            .unwrap()
    }

    /// The numbers of relocates, block arguments and recomputed pointers.
    fn counts(function: &Snapshot, threshold: u32) -> [usize; 3] {
        let plan = planned(function, threshold);
        let count = |test: fn(&Recipe) -> bool| plan.values.values().filter(|v| test(&v.1)).count();
        [
            count(|recipe| matches!(recipe, Recipe::Relocate { .. })),
            count(|recipe| matches!(recipe, Recipe::Argument { .. })),
            count(|recipe| matches!(recipe, Recipe::Recompute { .. })),
        ]
    }

    #[test]
    fn only_a_join_behind_a_statepoint_gets_an_argument() {
        let cfg = graph(5, &[(0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (3, 4)]);
        let mut function = Snapshot::new(&cfg);
        let [used, _unused] = [(); 2].map(|()| function.define(Node::ROOT, Origin::Base));
        function.add_site(Node::new(1));
        use_in(&mut function, Node::new(4), used);
        assert_eq!(counts(&function, 6), [1, 1, 0]);
    }

    #[test]
    fn the_threshold_chooses_between_recomputing_and_relocating() {
        let cfg = graph(1, &[]);
        let mut function = Snapshot::new(&cfg);
        let object = function.define(Node::ROOT, Origin::Base);
        let field = function.define(Node::ROOT, Origin::Offset(object, 2));
        function.add_site(Node::ROOT);
        use_in(&mut function, Node::ROOT, field);
        use_in(&mut function, Node::ROOT, field);
        assert_eq!(counts(&function, 3), [1, 0, 1]);
        assert_eq!(counts(&function, 2), [2, 0, 0]);
    }

    #[test]
    fn a_pointer_derived_from_an_opaque_one_is_doubted() {
        let cfg = graph(1, &[]);
        let mut function = Snapshot::new(&cfg);
        let value = function.define(Node::ROOT, Origin::Opaque);
        let field = function.define(Node::ROOT, Origin::Offset(value, 0));
        function.add_site(Node::ROOT);
        use_in(&mut function, Node::ROOT, field);
        assert_eq!(planned(&function, 0).doubts, [Doubt { value, user: Some(0) }]);
    }
}
