//! Carries out a [`Plan`] on the MLIR.

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::{
    gc::{Continuation, RelocateFactory, Segment},
    ir::{Builder, Op, Type, Value},
};
use hashbrown::HashMap;

use super::{
    plan::{New, Plan, Recipe, Subject, Version},
    scan::Handles,
    snapshot::Site,
};
use crate::{
    edit::pass_along_edge,
    graph::Node,
    model::{Build, Flow, Kind, derived_from},
};

/// New values refer to each other in cycles, so all are created before any gets its operands. The
/// edges go last, since passing more values along one moves the branch's other operands.
pub fn apply<'c>(plan: &Plan, handles: &Handles<'c>, flow: &Flow<'c>) {
    let relocates = plan.grouped(|recipe| match recipe {
        Recipe::Relocate { site, .. } => Some(*site),
        _ => None,
    });
    let arguments = plan.grouped(|recipe| match recipe {
        Recipe::Argument { block, .. } => Some(*block),
        _ => None,
    });
    let copies = plan.grouped(|recipe| match recipe {
        Recipe::RecomputeAfter { site, .. } => Some(*site),
        _ => None,
    });
    let created = SecondaryMap::with_capacity(plan.values.len());
    let mut editor =
        Editor { plan, handles, flow, created, live_indices: vec![0; plan.values.len()] };

    // Both go first thing behind their site, so the relocates end up in front.
    editor.create_copies(&copies);
    editor.create_relocates(&relocates);
    for &(block, new) in &arguments {
        let location = editor.original(new).location();
        editor.created[new] = Some(flow.blocks[block].add_argument(editor.type_of(new), location));
    }
    editor.create_ops();

    editor.connect_ops();
    for &(user, version) in &plan.repairs {
        let operand = handles.uses[user];
        editor.set_operand(operand.op, operand.position, version);
    }
    for &(question, version) in &plan.bases {
        editor.set_operand(handles.maker(question), 0, version);
    }
    for group in relocates.chunk_by(|a, b| a.0 == b.0) {
        editor.extend_live_list(group);
    }
    for group in arguments.chunk_by(|a, b| a.0 == b.0) {
        editor.extend_edges(group);
    }
    editor.erase_replaced_originals();
    for &(question, _) in &plan.bases {
        let op = handles.maker(question);
        op.replace_with([op.operand(0)]);
    }
}

struct Editor<'a, 'c> {
    plan: &'a Plan,
    handles: &'a Handles<'c>,
    flow: &'a Flow<'c>,
    created: SecondaryMap<New, Option<Value<'c>>>,
    /// For each relocate, the index of its entry in the live list.
    live_indices: Vec<usize>,
}

impl<'c> Editor<'_, 'c> {
    /// The value that `new` stands for, or the merge that it is the base of.
    fn original(&self, new: New) -> Value<'c> {
        match self.plan.values[new].0 {
            Subject::Value(value) | Subject::Parallel(value) => self.handles.values[value],
            Subject::Null => unreachable!("null needs no new value"),
        }
    }

    fn type_of(&self, new: New) -> Type<'c> {
        let ty = self.original(new).ty();
        match self.plan.values[new].0 {
            // The bases may have different layouts.
            Subject::Parallel(_) => derived_from(ty),
            _ => ty,
        }
    }

    fn value(&self, version: Version) -> Value<'c> {
        self.handles.value(&self.created, version)
    }

    /// `version` as an input of type `ty` for `user`.
    fn input(&self, version: Version, ty: Type<'c>, user: Op<'c>) -> Value<'c> {
        self.handles.input(&self.created, version, Builder::before(user), ty)
    }

    /// Gives `user` a version, with the type that its operand has.
    fn set_operand(&self, user: Op<'c>, position: usize, version: Version) {
        user.set_operand(position, self.input(version, user.operand(position).ty(), user));
    }

    /// The op that makes what `new` stands for, or is the base of.
    fn model(&self, new: New) -> Op<'c> {
        self.original(new).defining_op().expect("an op made it")
    }

    fn way(&self, site: Site) -> Continuation<'c> {
        self.handles.sites[site].way.expect("lowered statepoints have been refused")
    }

    fn create_relocates(&mut self, relocates: &[(Site, New)]) {
        let mut factory = RelocateFactory::default();
        // The two sites of an invoke share its live list.
        let mut shared: HashMap<Op, HashMap<Subject, usize>> = HashMap::new();
        for group in relocates.chunk_by(|a, b| a.0 == b.0) {
            let way = self.way(group[0].0);
            let statepoint = way.statepoint();
            let first = statepoint.positions(Segment::Live).len();
            let mut listed = (statepoint.op().successors().len() > 0)
                .then(|| shared.entry(statepoint.op()).or_default());
            for (turn, &(_, new)) in group.iter().enumerate() {
                let added = listed.as_mut().map_or(turn, |listed| {
                    let next = listed.len();
                    *listed.entry(self.plan.values[new].0).or_insert(next)
                });
                self.live_indices[new.index()] = first + added;
            }
            let builder = way.builder();
            for &(_, new) in group {
                if let Recipe::Relocate { base, .. } = self.plan.values[new].1 {
                    let pair = (self.live_indices[base.index()], self.live_indices[new.index()]);
                    self.created[new] = Some(factory.create(builder, way, pair, self.type_of(new)));
                }
            }
            for &(_, new) in group.iter().filter(|entry| self.plan.held.contains(&entry.1)) {
                keep_relocate(builder, self.value(Version::New(new)));
            }
        }
    }

    fn create_copies(&mut self, copies: &[(Site, New)]) {
        for group in copies.chunk_by(|a, b| a.0 == b.0) {
            let builder = self.way(group[0].0).builder();
            for &(_, new) in group {
                self.created[new] = Some(builder.clone_op(self.model(new)).result());
            }
        }
    }

    /// Creates the parallel ops and the recomputed pointers, on the operands of their originals.
    fn create_ops(&mut self) {
        for (new, (_, recipe)) in &self.plan.values {
            let model = || self.model(new);
            self.created[new] = Some(match *recipe {
                Recipe::Select(_) => {
                    let operands = Vec::from_iter(model().operands());
                    Builder::before(model()).like(model(), &operands, self.type_of(new))
                }
                Recipe::Lanes(_) => Builder::before(model()).clone_op(model()).result(),
                Recipe::Splat(_) => {
                    Builder::before(model()).splat(model().operand(0), self.type_of(new))
                }
                Recipe::Recompute { user, .. } => {
                    let builder = Builder::before(self.handles.uses[user].outermost);
                    builder.clone_op(model()).result()
                }
                Recipe::Relocate { .. }
                | Recipe::Argument { .. }
                | Recipe::RecomputeAfter { .. } => {
                    continue;
                }
            });
        }
    }

    fn connect_ops(&self) {
        for (new, (_, recipe)) in &self.plan.values {
            let op = || self.value(Version::New(new)).defining_op().expect("it is an op's");
            match *recipe {
                Recipe::Select(choices) => {
                    for (position, choice) in (1..).zip(choices) {
                        op().set_operand(position, self.input(choice, self.type_of(new), op()));
                    }
                }
                // The references come first, and any index after them.
                Recipe::Lanes(inputs) => {
                    let count =
                        op().operands().filter(|v| v.ty().integer_width().is_none()).count();
                    for (position, input) in (0..count).zip(inputs) {
                        self.set_operand(op(), position, input);
                    }
                }
                Recipe::Splat(base) => {
                    let insert = op().operand(0).defining_op().expect("`splat` made it");
                    self.set_operand(insert, 1, base);
                }
                Recipe::Recompute { from, .. } | Recipe::RecomputeAfter { from, .. } => {
                    self.set_operand(op(), 0, from);
                }
                Recipe::Relocate { .. } | Recipe::Argument { .. } => {}
            }
        }
    }

    /// Erases the pointers that are now recomputed at all their uses.
    fn erase_replaced_originals(&self) {
        let recomputed = self.plan.values.values().filter_map(|entry| match entry {
            (Subject::Value(value), Recipe::Recompute { .. } | Recipe::RecomputeAfter { .. }) => {
                Some(*value)
            }
            _ => None,
        });
        self.handles.erase_unused(recomputed.collect());
    }

    fn extend_live_list(&self, group: &[(Site, New)]) {
        let statepoint = self.way(group[0].0).statepoint();
        let mut live: Vec<Value> = statepoint.operands(Segment::Live).collect();
        for &(_, new) in group {
            if let Recipe::Relocate { before, .. } = self.plan.values[new].1
                && self.live_indices[new.index()] == live.len()
            {
                live.push(self.input(before, self.type_of(new), statepoint.op()));
            }
        }
        statepoint.set_live(&live);
    }

    fn extend_edges(&self, group: &[(Node, New)]) {
        let arguments: Vec<(usize, Type)> = (group.iter())
            .filter_map(|&(_, new)| match &self.plan.values[new].1 {
                Recipe::Argument { inputs, .. } => Some((inputs.start, self.type_of(new))),
                _ => None,
            })
            .collect();
        let mut values = Vec::with_capacity(group.len());
        for (turn, &edge) in self.flow.graph.incoming(group[0].0).iter().enumerate() {
            let (branch, successor) = self.flow.branch(edge);
            values.clear();
            for &(first, ty) in &arguments {
                values.push(self.input(self.plan.inputs[first + turn], ty, branch));
            }
            pass_along_edge(branch, successor, &values);
        }
    }
}

/// Gives a relocate a use. Without it the stack map would make a derived pointer in deopt state
/// its own base.
fn keep_relocate<'c>(builder: Builder<'c>, relocate: Value<'c>) {
    let mut value = builder.first_lane(relocate);
    if !value.ty().is_gc_operand() {
        let native = value.ty().address_space().map(|_| builder.context().pointer_type(1));
        value = builder.cast(value, native.unwrap_or(builder.context().gc_ref_type()));
    }
    builder.perform(Kind::KeepAlive, &[value]);
}
