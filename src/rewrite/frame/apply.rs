//! Carries out [`Reloads`] and [`Slots`] on the MLIR.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Builder, Op, Type, Value},
};
use hashbrown::HashMap;

use super::{
    points::Points,
    reloads::{Place, Recipe, Reloads, Spill},
    slots::Slots,
};
use crate::{
    analysis::Node,
    ir::{Cfg, cast_reference, null_reference, pass_along_edge},
    rewrite::{
        plan::{New, Version},
        scan::Handles,
        snapshot::Ref,
    },
};

pub struct Editor<'a, 'c> {
    cfg: &'a Cfg<'c>,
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
        cfg: &'a Cfg<'c>,
        handles: &'a Handles<'c>,
        points: &'a Points,
        slots: &'a Slots,
    ) -> Self {
        let (created, tokens, behind) = Default::default();
        Self { cfg, handles, points, slots, created, tokens, token_type: None, behind }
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
        match version {
            Version::Original(value) => self.handles.values[value],
            Version::New(new) => self.created[new].expect("operands are made first"),
            Version::Null => unreachable!("null is made for each user"),
        }
    }

    fn input(&self, builder: Builder<'c>, version: Version, ty: Type<'c>) -> Value<'c> {
        match version {
            Version::Null => null_reference(builder, ty),
            _ => cast_reference(builder, self.value(version), ty),
        }
    }

    /// The type for the base of `merge`, whose inputs may have different layouts.
    fn base_type(&self, merge: Ref) -> Type<'c> {
        let ty = self.handles.values[merge].ty();
        if ty.is_gc_ref() { ty.context().gc_ref_type() } else { ty }
    }

    fn create(&mut self, plan: &Reloads, recipe: &Recipe) -> Value<'c> {
        let handles = self.handles;
        let maker = |value: Ref| handles.values[value].defining_op().expect("an op made it");
        match *recipe {
            Recipe::Reload(spill, place) => {
                let value = self.value(plan.spilled[spill].value);
                let token = self.spill(spill, plan.spilled[spill].beside, value);
                self.builder(place).located(value.location()).value(
                    "gc.reload",
                    &[token],
                    value.ty(),
                )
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
                builder.value("gc.distance", &operands, builder.context().integer_type(64))
            }
            Recipe::Rebase(value, operands, place) => {
                let original = handles.values[value];
                let builder = self.builder(place).located(original.location());
                builder.value("gc.derive", &operands.map(|part| self.value(part)), original.ty())
            }
            Recipe::Select(merge, choices) => {
                let (builder, ty) = (self.builder(Place::Behind(merge)), self.base_type(merge));
                let [first, second] = choices.map(|choice| self.input(builder, choice, ty));
                builder.value(
                    maker(merge).name().as_str(),
                    &[maker(merge).operand(0), first, second],
                    ty,
                )
            }
            Recipe::Argument(merge, block, _) => {
                let location = handles.values[merge].location();
                self.cfg.blocks[block].add_argument(self.base_type(merge), location)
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
        let context = builder.context();
        let slot = [("slot", context.integer(32, store.slot.into()))];
        let ty = *self.token_type.get_or_insert_with(|| context.parse_type("!gc.token"));
        *self.tokens[spill].insert(builder.value_with("gc.spill", &[value], &slot, ty))
    }

    fn builder(&mut self, place: Place) -> Builder<'c> {
        match place {
            Place::Use(user) => Builder::before(self.handles.uses[user].outermost),
            Place::End(point) => Builder::before(match self.points.site_after(point) {
                Some(site) => self.handles.sites[site].op,
                None => {
                    self.cfg.blocks[self.points.block(point)].terminator().expect("it has an edge")
                }
            }),
            Place::Behind(value) => {
                let defined = self.handles.values[value];
                *self.behind.entry(value).or_insert_with(|| match defined.defining_op() {
                    Some(op) => Builder::after(op),
                    None => {
                        first_place(defined.defining_block().expect("no op made it").ops().next())
                    }
                })
            }
        }
    }

    fn at_start(&self, point: Node) -> Builder<'c> {
        match self.points.site_before(point).and_then(|site| self.handles.sites[site].way) {
            Some(way) => way.builder(),
            None => first_place(self.cfg.blocks[point].ops().next()),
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
            for (turn, &edge) in self.cfg.graph.incoming(group[0].0).iter().enumerate() {
                let (branch, successor) = self.cfg.branch(edge);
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

/// The first place in a block that starts with `op`. A landing pad has to stay first.
fn first_place(op: Option<Op<'_>>) -> Builder<'_> {
    let op = op.expect("a block has a terminator");
    if op.is("llvm.landingpad") { Builder::after(op) } else { Builder::before(op) }
}
