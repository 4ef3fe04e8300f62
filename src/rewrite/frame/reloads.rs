//! Decides what stands for a reference at each use that lies in another zone than its definition.
//!
//! Only bases are spilled, so a bitmap says all that the collector needs. A derived pointer is
//! computed again from its base: by its own ops if those are cheap, and else from its distance.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Facts, points::Zones};
use crate::{
    graph::Node,
    rewrite::{
        bases::Base,
        plan::{New, Subject, Version},
        remat::RematPlace,
        snapshot::{Origin, Ref},
    },
};

/// How many reloads of one value in one epoch are remembered, for the uses that they dominate.
const MOST_SHARED: usize = 8;

/// A base that is kept in the frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spill(u32);
entity_impl!(Spill, "spill");

pub struct Spilled {
    pub value: Version,
    /// The reference that it is, or that it is defined beside.
    pub beside: Ref,
    pub reloaded_in: Vec<Node>,
}

/// Where a new op goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In front of the use with this index.
    Use(usize),
    /// Behind a definition.
    Behind(Ref),
    /// At the end of a point.
    End(Node),
}

/// How a new value is made. Only a block argument depends on later ones.
#[derive(Debug, PartialEq, Eq)]
pub enum Recipe {
    Reload(Spill, Place),
    /// A copy of the op that makes a reference, on another operand.
    Recompute(Ref, Version, Place),
    /// The distance of a reference from its base.
    Distance(Ref, Version),
    /// A reference, from its base and its distance.
    Rebase(Ref, [Version; 2], Place),
    /// The base of a select.
    Select(Ref, [Version; 2]),
    /// The base of a block argument, with its input on each edge.
    Argument(Ref, Node, Vec<Version>),
}

#[derive(Default)]
pub struct Reloads {
    pub values: PrimaryMap<New, Recipe>,
    pub spilled: PrimaryMap<Spill, Spilled>,
    /// Each use that is repaired, by its index.
    pub repairs: Vec<(usize, Version)>,
}

pub fn plan(facts: &Facts, zones: &Zones, entrances: &PrimaryMap<Node, Node>) -> Reloads {
    let (shared, beside, spills, open, plan) = Default::default();
    let mut planner = Planner { facts, zones, entrances, shared, beside, spills, open, plan };
    for (index, used) in facts.snapshot.uses.iter().enumerate() {
        let (subject, point) = (Subject::Value(used.value), facts.points.at(used.at));
        if !facts.excluded[used.value.index()] && !planner.is_fresh(used.value, point) {
            let version = planner.need(subject, point, Place::Use(index));
            planner.plan.repairs.push((index, version));
        }
    }
    while let Some(argument) = planner.open.pop() {
        planner.connect(argument);
    }
    planner.plan
}

/// A value that is made once, at the definition of a reference.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Beside {
    Base(Ref),
    Distance(Ref),
}

/// A value that other uses can share, and where it is.
type Shared = (Version, Node, Place);

struct Planner<'a> {
    facts: &'a Facts<'a>,
    zones: &'a Zones,
    entrances: &'a PrimaryMap<Node, Node>,
    /// By epoch, the latest values of each subject.
    shared: HashMap<(Subject, Node), SmallVec<[Shared; 2]>>,
    beside: HashMap<Beside, New>,
    spills: HashMap<Subject, Spill>,
    /// The block arguments that have no inputs yet.
    open: Vec<New>,
    plan: Reloads,
}

impl Planner<'_> {
    fn defined_in(&self, value: Ref) -> Node {
        self.facts.points.at(self.facts.snapshot.definitions[value].at)
    }

    fn is_fresh(&self, value: Ref, point: Node) -> bool {
        self.facts.bases.of(value) == Base::Null
            || self.zones.of(self.defined_in(value)) == self.zones.of(point)
    }

    fn add(&mut self, recipe: Recipe) -> Version {
        Version::New(self.plan.values.push(recipe))
    }

    /// What stands for `subject` at `place`, which is in `point`. This recurses along a chain of
    /// cheap offsets, and then once for a base.
    fn need(&mut self, subject: Subject, point: Node, place: Place) -> Version {
        let (Subject::Value(value) | Subject::Parallel(value)) = subject else {
            return Version::Null;
        };
        if self.is_fresh(value, point) {
            return self.original(subject, value);
        }
        let source = self.facts.chains.source(value, RematPlace::AtUses, 1);
        let source = source.filter(|_| subject == Subject::Value(value));
        // A cheap offset stays at its use, where it can fold into an address.
        let (point, place) = match self.entrances[point] {
            entrance if entrance != point && source.is_none() => (entrance, Place::End(entrance)),
            _ => (point, place),
        };
        let (points, key) = (&self.facts.points, (subject, self.facts.epochs.of(point)));
        let reaches = |&&(_, from, at): &&(Version, Node, Place)| match from == point {
            true => precedes(at, place),
            false => source.is_none() && points.dominates(from, point),
        };
        if let Some(made) = self.shared.get(&key).and_then(|made| made.iter().find(reaches)) {
            return made.0;
        }
        let base = self.facts.bases.of(value);
        let recipe = match source {
            Some(from) => {
                Recipe::Recompute(value, self.need(Subject::Value(from), point, place), place)
            }
            None if subject == Subject::Value(value) && base != subject => {
                Recipe::Rebase(value, [self.need(base, point, place), self.distance(value)], place)
            }
            None => Recipe::Reload(self.spill(subject, value, point), place),
        };
        let version = self.add(recipe);
        if !matches!(place, Place::Behind(_)) {
            let made = self.shared.entry(key).or_default();
            made.truncate(MOST_SHARED - 1);
            made.insert(0, (version, point, place));
        }
        version
    }

    fn spill(&mut self, subject: Subject, beside: Ref, point: Node) -> Spill {
        let spill = self.spills.get(&subject).copied().unwrap_or_else(|| {
            let value = self.original(subject, beside);
            self.plan.spilled.push(Spilled { value, beside, reloaded_in: Vec::new() })
        });
        self.spills.insert(subject, spill);
        self.plan.spilled[spill].reloaded_in.push(point);
        spill
    }

    fn distance(&mut self, value: Ref) -> Version {
        if !self.beside.contains_key(&Beside::Distance(value)) {
            let base = self.base_behind(value, value);
            let distance = self.plan.values.push(Recipe::Distance(value, base));
            self.beside.insert(Beside::Distance(value), distance);
        }
        Version::New(self.beside[&Beside::Distance(value)])
    }

    /// The base of `value`, right behind the definition of `later`.
    fn base_behind(&mut self, value: Ref, later: Ref) -> Version {
        self.need(self.facts.bases.of(value), self.defined_in(later), Place::Behind(later))
    }

    /// `subject` as it is defined: `value` itself, or the base beside that merge.
    fn original(&mut self, subject: Subject, value: Ref) -> Version {
        if subject == Subject::Value(value) {
            return Version::Original(value);
        }
        // A select's base needs those of its choices first, and selects may be nested at any depth.
        let mut open = vec![value];
        while let Some(&merge) = open.last() {
            let is_made = |merge| self.beside.contains_key(&Beside::Base(merge));
            if is_made(merge) {
                open.pop();
                continue;
            }
            let recipe = match self.facts.snapshot.definitions[merge].origin {
                Origin::Select(choices) => {
                    let waiting = open.len();
                    open.extend(choices.into_iter().filter_map(|choice| {
                        match self.facts.bases.of(choice) {
                            Base::Parallel(inner) if !is_made(inner) => Some(inner),
                            _ => None,
                        }
                    }));
                    if open.len() > waiting {
                        continue;
                    }
                    Recipe::Select(merge, choices.map(|choice| self.base_behind(choice, merge)))
                }
                _ => {
                    self.open.push(self.plan.values.next_key());
                    Recipe::Argument(merge, self.defined_in(merge), Vec::new())
                }
            };
            self.beside.insert(Beside::Base(merge), self.plan.values.push(recipe));
        }
        Version::New(self.beside[&Beside::Base(value)])
    }

    fn connect(&mut self, argument: New) {
        let Recipe::Argument(merge, block, _) = self.plan.values[argument] else {
            unreachable!("only arguments are left open");
        };
        let Facts { snapshot, bases, points, .. } = self.facts;
        let inputs = snapshot.sources(merge).iter().zip(snapshot.cfg.predecessors(block));
        let inputs = inputs.map(|(&input, source)| {
            let exit = points.at(snapshot.exits[source]);
            self.need(bases.of(input), exit, Place::End(exit))
        });
        self.plan.values[argument] = Recipe::Argument(merge, block, inputs.collect());
    }
}

/// Whether what was put at `first` is known to be ahead of `second`, in the same point.
fn precedes(first: Place, second: Place) -> bool {
    match (first, second) {
        (Place::Use(first), Place::Use(second)) => first <= second,
        (_, second) => matches!(second, Place::End(_)),
    }
}
