//! Carries out [`Reloads`] and [`Slots`] on the MLIR.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Builder, Type, Value},
};
use hashbrown::HashMap;

use super::{
    points::Points,
    reloads::{Place, Recipe, Reloads, Spill},
    slots::Slots,
};
use crate::{
    edit::{first_place, pass_along_edge},
    graph::Node,
    model::{Build, Flow, Kind, derived_from, home_of},
    rewrite::{
        plan::{New, Version},
        scan::Handles,
        snapshot::Ref,
    },
};

pub struct Editor<'a, 'c> {
    flow: &'a Flow<'c>,
    handles: &'a Handles<'c>,
    points: &'a Points,
    slots: &'a Slots,
    created: SecondaryMap<New, Option<Value<'c>>>,
    tokens: SecondaryMap<Spill, Option<Value<'c>>>,
    token_type: Option<Type<'c>>,
    /// Ops go behind a definition in the order in which they are made.
    behind: HashMap<Ref, Builder<'c>>,
}

impl<'a, 'c> Editor<'a, 'c> {
    pub fn new(
        flow: &'a Flow<'c>,
        handles: &'a Handles<'c>,
        points: &'a Points,
        slots: &'a Slots,
    ) -> Self {
        let (created, tokens, behind) = Default::default();
        Self { flow, handles, points, slots, created, tokens, token_type: None, behind }
    }

    /// The edges go last, since passing more values along one moves the branch's other operands.
    pub fn apply(mut self, plan: &Reloads) {
        for (new, recipe) in &plan.values {
            self.created[new] = Some(self.create(plan, recipe));
        }
        for &(user, version) in &plan.repairs {
            let operand = self.handles.uses[user];
            let ty = operand.op.operand(operand.position).ty();
            let value = self.input(Builder::before(operand.outermost), version, ty);
            operand.op.set_operand(operand.position, value);
        }
        self.extend_edges(plan);
        self.erase_replaced_originals(plan);
        self.list_slots();
    }

    fn value(&self, version: Version) -> Value<'c> {
        self.handles.value(&self.created, version)
    }

    fn input(&self, builder: Builder<'c>, version: Version, ty: Type<'c>) -> Value<'c> {
        self.handles.input(&self.created, version, builder, ty)
    }

    /// The type for the base of `merge`, whose inputs may have different layouts.
    fn base_type(&self, merge: Ref) -> Type<'c> {
        derived_from(self.handles.values[merge].ty())
    }

    fn create(&mut self, plan: &Reloads, recipe: &Recipe) -> Value<'c> {
        let handles = self.handles;
        let maker = |value| handles.maker(value);
        match *recipe {
            Recipe::Reload(spill, place) => {
                let value = self.value(plan.spilled[spill].value);
                let token = self.spill(spill, plan.spilled[spill].beside, value);
                self.builder(place).located(value.location()).gc(Kind::Reload, &[token], value.ty())
            }
            Recipe::Recompute(value, from, place) => {
                let builder = self.builder(place);
                let from = self.input(builder, from, maker(value).operand(0).ty());
                let copy = builder.clone_op(maker(value));
                copy.set_operand(0, from);
                copy.result()
            }
            Recipe::Distance(value, base) => {
                let builder = self.builder(Place::Behind(value));
                let operands = [self.value(base), handles.values[value]];
                builder.gc(Kind::Distance, &operands, builder.context().integer_type(64))
            }
            Recipe::Rebase(value, operands, place) => {
                let original = handles.values[value];
                let builder = self.builder(place).located(original.location());
                builder.gc(Kind::Offset, &operands.map(|part| self.value(part)), original.ty())
            }
            Recipe::Select(merge, choices) => {
                let (builder, ty) = (self.builder(Place::Behind(merge)), self.base_type(merge));
                let [first, second] = choices.map(|choice| self.input(builder, choice, ty));
                builder.like(maker(merge), &[maker(merge).operand(0), first, second], ty)
            }
            Recipe::Argument(merge, block, _) => {
                let location = handles.values[merge].location();
                self.flow.blocks[block].add_argument(self.base_type(merge), location)
            }
        }
    }

    /// The token of a spill, which is made for its first reload.
    fn spill(&mut self, spill: Spill, beside: Ref, value: Value<'c>) -> Value<'c> {
        if let Some(token) = self.tokens[spill] {
            return token;
        }
        let store = self.slots.stores[spill];
        let builder = match store.later {
            Some(point) => self.at_start(point),
            None => self.builder(Place::Behind(beside)),
        };
        let ty = *self.token_type.get_or_insert_with(|| builder.context().token_type());
        *self.tokens[spill].insert(builder.spill(value, store.slot, ty))
    }

    fn builder(&mut self, place: Place) -> Builder<'c> {
        match place {
            Place::Use(user) => Builder::before(self.handles.uses[user].outermost),
            Place::End(point) => Builder::before(match self.points.site_after(point) {
                Some(site) => self.handles.sites[site].op,
                None => self.flow.last(self.points.block(point)),
            }),
            Place::Behind(value) => {
                let defined = self.handles.values[value];
                *self.behind.entry(value).or_insert_with(|| match defined.defining_op() {
                    Some(op) => Builder::after(op),
                    None => first_place(home_of(defined)),
                })
            }
        }
    }

    fn at_start(&self, point: Node) -> Builder<'c> {
        match self.points.site_before(point).and_then(|site| self.handles.sites[site].way) {
            Some(way) => way.builder(),
            None => first_place(self.flow.blocks[point]),
        }
    }

    fn extend_edges(&self, plan: &Reloads) {
        let mut arguments =
            Vec::from_iter(plan.values.values().filter_map(|recipe| match recipe {
                Recipe::Argument(merge, block, inputs) => {
                    Some((*block, self.base_type(*merge), inputs))
                }
                _ => None,
            }));
        arguments.sort_by_key(|argument| argument.0);
        for group in arguments.chunk_by(|a, b| a.0 == b.0) {
            for (turn, &edge) in self.flow.graph.incoming(group[0].0).iter().enumerate() {
                let (branch, successor) = self.flow.branch(edge);
                let values = (group.iter())
                    .map(|&(_, ty, inputs)| self.input(Builder::before(branch), inputs[turn], ty));
                pass_along_edge(branch, successor, &Vec::from_iter(values));
            }
        }
    }

    fn erase_replaced_originals(&self, plan: &Reloads) {
        let recomputed = plan.values.values().filter_map(|recipe| match *recipe {
            Recipe::Recompute(value, ..) => Some(value),
            _ => None,
        });
        self.handles.erase_unused(recomputed.collect());
    }

    /// The two sites of an invoke share its list.
    fn list_slots(&self) {
        for (site, listed) in self.slots.listed.iter().filter(|entry| !entry.1.is_empty()) {
            let statepoint = Statepoint::of(self.handles.sites[site].op).expect("none is lowered");
            let mut slots = Vec::from_iter(statepoint.slots().chain(listed.iter().copied()));
            slots.sort_unstable();
            slots.dedup();
            statepoint.set_slots(slots);
        }
    }
}
