//! What a [`Plan`] says about each statepoint, in the terms of the input, for `gc-mlir explain`.

use cranelift_entity::EntityRef;
use gc_mlir_dialects::ir::{Attribute, Location, Name, Op, Type, Value};
use hashbrown::{HashMap, HashSet};

use super::{
    epochs::Epochs,
    plan::{New, Plan, Recipe, Subject, Version},
    scan::Handles,
    snapshot::{Ref, Site, Snapshot, Stretch},
};
use crate::model::direct_callee;

/// A value of the input, which the rewrite may go on to erase.
#[derive(Clone, Copy)]
pub struct Definition<'c> {
    /// Where it is defined.
    pub location: Location<'c>,
    /// Its type.
    pub ty: Type<'c>,
    /// The op that makes it. A block argument has none.
    pub maker: Option<Name<'c>>,
    /// Which result or argument it is.
    pub position: usize,
    /// Whether this stands for the bases of the values that meet in it.
    pub is_base_of_merge: bool,
}

impl<'c> Definition<'c> {
    pub(crate) fn of(value: Value<'c>) -> Self {
        let (location, ty, maker) = (value.location(), value.ty(), value.defining_op());
        let position = match value.defining_block() {
            Some(block) => block.arguments().position(|own| own == value),
            None => maker.and_then(|op| op.results().position(|own| own == value)),
        };
        let (maker, position) = (maker.map(Op::name), position.unwrap_or_default());
        Self { location, ty, maker, position, is_base_of_merge: false }
    }
}

/// An op that needs a reference.
#[derive(Clone, Copy)]
pub struct LaterUse<'c> {
    /// Where it is.
    pub location: Location<'c>,
    /// Its name.
    pub name: Name<'c>,
    /// The symbol that it calls, if any.
    pub callee: Option<Attribute<'c>>,
    /// What it takes: the reference, or a pointer that is derived from it.
    pub operand: Definition<'c>,
}

impl<'c> LaterUse<'c> {
    pub(crate) fn of(op: Op<'c>, operand: Definition<'c>) -> Self {
        Self { location: op.location(), name: op.name(), callee: direct_callee(op), operand }
    }
}

/// A root of a statepoint.
pub struct Live<'c> {
    /// The reference.
    pub value: Definition<'c>,
    /// Its base, if it is derived.
    pub base: Option<Definition<'c>>,
    /// None if only the runtime reads it, as deopt state.
    pub later_use: Option<LaterUse<'c>>,
}

/// What crosses one statepoint.
#[derive(Default)]
pub struct Lifetimes<'c> {
    /// Its roots.
    pub live: Vec<Live<'c>>,
    /// The pointers that are computed again instead, each with its use.
    pub rematerialised: Vec<(Definition<'c>, Option<LaterUse<'c>>)>,
}

/// The lifetimes at each statepoint that has any. Call it before the plan is applied.
pub fn of<'c>(
    plan: &Plan,
    snapshot: &Snapshot,
    handles: &Handles<'c>,
) -> HashMap<Op<'c>, Lifetimes<'c>> {
    let reader = Reader { plan, snapshot, handles, epochs: Epochs::new(snapshot) };
    let mut all: HashMap<Op, Lifetimes> = HashMap::new();
    // The two ways out of an invoke may both need a value.
    let (mut relocated, mut recomputed) = (HashSet::new(), HashSet::new());
    for (new, (subject, recipe)) in &plan.values {
        let (value, later_use) = (reader.definition(*subject), reader.later_use(new));
        let crossed = match (recipe, *subject) {
            (&Recipe::Relocate { site, base, .. }, _) => {
                let statepoint = handles.sites[site].op;
                if relocated.insert((statepoint, *subject)) {
                    let base = (base != new).then(|| reader.definition(plan.values[base].0));
                    all.entry(statepoint).or_default().live.push(Live { value, base, later_use });
                }
                continue;
            }
            (&Recipe::RecomputeAfter { site, .. }, _) => vec![site],
            (&Recipe::Recompute { from, .. }, Subject::Value(pointer)) => {
                reader.sites_since(pointer, from)
            }
            _ => continue,
        };
        for statepoint in crossed.into_iter().map(|site| handles.sites[site].op) {
            if recomputed.insert((statepoint, *subject)) {
                all.entry(statepoint).or_default().rematerialised.push((value, later_use));
            }
        }
    }
    all
}

struct Reader<'a, 'c> {
    plan: &'a Plan,
    snapshot: &'a Snapshot<'a>,
    handles: &'a Handles<'c>,
    epochs: Epochs,
}

impl<'c> Reader<'_, 'c> {
    fn definition(&self, subject: Subject) -> Definition<'c> {
        let (Subject::Value(number) | Subject::Parallel(number)) = subject else {
            unreachable!("null needs no new value");
        };
        let is_base_of_merge = matches!(subject, Subject::Parallel(_));
        Definition { is_base_of_merge, ..Definition::of(self.handles.values[number]) }
    }

    /// The first use that asked for `new`.
    fn later_use(&self, new: New) -> Option<LaterUse<'c>> {
        let index = self.plan.values_after_use.partition_point(|&count| count <= new.index());
        let op = self.handles.uses.get(index)?.op;
        let operand = self.definition(Subject::Value(self.snapshot.uses[index].value));
        Some(LaterUse::of(op, operand))
    }

    /// The sites that `version` has crossed since `pointer`, which is derived from it, was defined.
    fn sites_since(&self, pointer: Ref, version: Version) -> Vec<Site> {
        let birth = self.epochs.at(self.snapshot.definitions[pointer].at);
        let (mut open, mut seen, mut sites) = (vec![version], HashSet::new(), Vec::new());
        while let Some(version) = open.pop() {
            let Version::New(new) = version else { continue };
            match &self.plan.values[new].1 {
                _ if !seen.insert(new) => {}
                Recipe::Recompute { from, .. } => open.push(*from),
                &Recipe::Relocate { site, before, .. }
                    if self.epochs.at(Stretch::After(site)) != birth =>
                {
                    sites.push(site);
                    open.push(before);
                }
                Recipe::Argument { block, inputs }
                    if self.epochs.at(Stretch::Entry(*block)) != birth =>
                {
                    open.extend(&self.plan.inputs[inputs.clone()]);
                }
                _ => {}
            }
        }
        sites
    }
}
