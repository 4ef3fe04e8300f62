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
use hashbrown::{HashMap, hash_map::Entry};

use super::{
    bases::{Base, Bases},
    epochs::{Epoch, Epochs},
    snapshot::{Origin, Ref, Site, Snapshot, Stretch},
};
use crate::analysis::Node;

/// No longer chain of offsets and casts is computed again, however cheap it is.
const LONGEST_CHAIN: u32 = 10;

/// A value that the rewrite adds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    /// A copy of the subject's op on another operand, placed in front of the use with this index.
    Recompute { from: Version, user: usize },
}

#[derive(Default)]
pub struct Plan {
    pub values: PrimaryMap<New, (Subject, Recipe)>,
    pub inputs: Vec<Version>,
    /// Each stale use, by its index, with the value that it takes instead.
    pub repairs: Vec<(usize, Version)>,
}

/// A reference that would have to be relocated, but whose base cannot be known.
#[derive(Debug, PartialEq, Eq)]
pub struct Unrelocatable {
    pub value: Ref,
    /// The index of the use that needs it, unless it is held for the runtime.
    pub user: Option<usize>,
}

/// Plans the rewrite. A derived pointer is computed again if that costs less than `threshold`.
pub fn plan(snapshot: &Snapshot, bases: &Bases, threshold: u32) -> Result<Plan, Unrelocatable> {
    let mut planner = Planner {
        snapshot,
        bases,
        epochs: Epochs::new(snapshot),
        cheap_links: cheap_links(snapshot, bases, threshold),
        recomputed: SecondaryMap::new(),
        answers: HashMap::new(),
        open: Vec::new(),
        plan: Plan::default(),
    };
    for index in 0..snapshot.uses.len() {
        planner.repair(index);
        let user = Some(index);
        planner.answer_all().map_err(|value| Unrelocatable { value, user })?;
    }
    for &(value, site) in &snapshot.held {
        planner.ask(Subject::Value(value), Epoch(Stretch::After(site)));
        planner.answer_all().map_err(|value| Unrelocatable { value, user: None })?;
    }
    Ok(planner.plan)
}

/// For each derived pointer that is cheap to compute again, the reference that it is made from.
fn cheap_links(snapshot: &Snapshot, bases: &Bases, threshold: u32) -> PrimaryMap<Ref, Option<Ref>> {
    let mut chains: PrimaryMap<Ref, (u32, u32)> = PrimaryMap::new();
    let mut links = PrimaryMap::new();
    for (value, definition) in &snapshot.definitions {
        let link = match definition.origin {
            _ if bases.of(value) == Base::Value(value) => None,
            Origin::Copy(from) => Some((from, 0)),
            Origin::Offset(from, cost) => Some((from, cost)),
            _ => None,
        };
        let (cost, length) = link.map_or((0, 0), |(from, cost)| {
            (chains[from].0.saturating_add(cost), chains[from].1 + 1)
        });
        chains.push((cost, length));
        let cheap = cost < threshold && length <= LONGEST_CHAIN;
        links.push(link.filter(|_| cheap).map(|(from, _)| from));
    }
    links
}

struct Planner<'a> {
    snapshot: &'a Snapshot<'a>,
    bases: &'a Bases,
    epochs: Epochs,
    cheap_links: PrimaryMap<Ref, Option<Ref>>,
    /// The latest copy of each cheap pointer. Later uses in the same stretch share it.
    recomputed: SecondaryMap<Ref, Option<(Stretch, New)>>,
    answers: HashMap<(Subject, Epoch), New>,
    /// The values that have been promised but have no recipe yet.
    open: Vec<(New, Epoch)>,
    plan: Plan,
}

impl Planner<'_> {
    fn defined_in(&self, value: Ref) -> Epoch {
        self.epochs.at(self.snapshot.definitions[value].at)
    }

    fn is_fresh(&self, value: Ref, epoch: Epoch) -> bool {
        self.bases.of(value) == Base::Null || self.defined_in(value) == epoch
    }

    fn repair(&mut self, user: usize) {
        let used = self.snapshot.uses[user];
        if !self.is_fresh(used.value, self.epochs.at(used.at)) {
            let version = self.recompute_or_ask(used.value, user);
            self.plan.repairs.push((user, version));
        }
    }

    /// Recurses at most [`LONGEST_CHAIN`] deep.
    fn recompute_or_ask(&mut self, value: Ref, user: usize) -> Version {
        let (subject, here) = (Subject::Value(value), self.snapshot.uses[user].at);
        match (self.cheap_links[value], self.recomputed[value]) {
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

    fn ask(&mut self, subject: Subject, epoch: Epoch) -> Version {
        match subject {
            Subject::Null => Version::Null,
            Subject::Value(value) if self.is_fresh(value, epoch) => Version::Original(value),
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

    fn base_of(&self, subject: Subject) -> Result<Subject, Ref> {
        let Subject::Value(value) = subject else {
            return Ok(subject);
        };
        match self.bases.of(value) {
            Base::Value(base) if self.snapshot.definitions[base].origin == Origin::Opaque => {
                Err(base)
            }
            base => Ok(base),
        }
    }

    fn answer_all(&mut self) -> Result<(), Ref> {
        while let Some((new, epoch)) = self.open.pop() {
            let subject = self.plan.values[new].0;
            self.plan.values[new].1 = match (subject, epoch.0) {
                (Subject::Parallel(merge), _) if self.defined_in(merge) == epoch => {
                    self.parallel_merge(merge, epoch)?
                }
                (_, Stretch::Entry(block)) => self.argument(block, |_| subject),
                (_, Stretch::After(site)) => {
                    let base = self.base_of(subject)?;
                    Recipe::Relocate {
                        site,
                        before: self.ask(subject, self.epochs.at(self.snapshot.sites[site])),
                        // The base was defined no later than the subject, so it is stale too.
                        base: if base == subject { new } else { self.promise(base, epoch) },
                    }
                }
            };
        }
        Ok(())
    }

    fn parallel_merge(&mut self, merge: Ref, epoch: Epoch) -> Result<Recipe, Ref> {
        let sources = self.snapshot.sources(merge).iter();
        let bases = sources.map(|&source| self.base_of(Subject::Value(source)));
        let bases = bases.collect::<Result<Vec<_>, _>>()?;
        let definition = self.snapshot.definitions[merge];
        Ok(match (definition.origin, definition.at) {
            (Origin::Argument(_), Stretch::Entry(block)) => {
                self.argument(block, |edge| bases[edge])
            }
            _ => Recipe::Select([bases[0], bases[1]].map(|base| self.ask(base, epoch))),
        })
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
    use crate::{analysis::testing::graph, rewrite::snapshot::Use};

    fn use_in(function: &mut Snapshot, block: Node, value: Ref) {
        let at = function.exits[block];
        function.uses.push(Use { value, at });
    }

    /// The numbers of relocates, block arguments and recomputed pointers.
    fn counts(function: &Snapshot, threshold: u32) -> [usize; 3] {
        let plan = plan(function, &Bases::new(function), threshold).unwrap();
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
    fn a_pointer_derived_from_an_opaque_one_is_refused() {
        let cfg = graph(1, &[]);
        let mut function = Snapshot::new(&cfg);
        let value = function.define(Node::ROOT, Origin::Opaque);
        let field = function.define(Node::ROOT, Origin::Offset(value, 0));
        function.add_site(Node::ROOT);
        use_in(&mut function, Node::ROOT, field);
        let refusal = plan(&function, &Bases::new(&function), 0).err();
        assert_eq!(refusal, Some(Unrelocatable { value, user: Some(0) }));
    }
}
