//! Carries out a [`Plan`] on the MLIR.

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::{
    gc::{RelocateFactory, Segment, Statepoint},
    ir::{Builder, Op, Type, Value},
};

use super::{
    plan::{New, Plan, Recipe, Subject, Version},
    scan::Handles,
    snapshot::Site,
};
use crate::{
    analysis::Node,
    ir::{Cfg, cast_reference, null_reference, pass_along_edge},
};

/// New values refer to each other in cycles, so all are created before any gets its operands. The
/// edges go last, since passing more values along one moves the branch's other operands.
pub fn apply<'c>(plan: &Plan, handles: &Handles<'c>, cfg: &Cfg<'c>) {
    let relocates = plan.grouped(|recipe| match recipe {
        Recipe::Relocate { site, .. } => Some(*site),
        _ => None,
    });
    let arguments = plan.grouped(|recipe| match recipe {
        Recipe::Argument { block, .. } => Some(*block),
        _ => None,
    });
    let mut editor =
        Editor { plan, handles, cfg, created: SecondaryMap::with_capacity(plan.values.len()) };

    editor.create_relocates(&relocates);
    for &(block, new) in &arguments {
        let location = editor.original(new).location();
        editor.created[new] = Some(cfg.blocks[block].add_argument(editor.type_of(new), location));
    }
    editor.create_ops();

    editor.connect_ops();
    for &(user, version) in &plan.repairs {
        let operand = handles.uses[user];
        operand.op.set_operand(operand.position, editor.value(version));
    }
    for group in relocates.chunk_by(|a, b| a.0 == b.0) {
        editor.extend_live_list(group);
    }
    for group in arguments.chunk_by(|a, b| a.0 == b.0) {
        editor.extend_edges(group);
    }
    editor.erase_replaced_originals();
}

struct Editor<'a, 'c> {
    plan: &'a Plan,
    handles: &'a Handles<'c>,
    cfg: &'a Cfg<'c>,
    created: SecondaryMap<New, Option<Value<'c>>>,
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
            Subject::Parallel(_) if ty.is_gc_ref() => ty.context().gc_ref_type(),
            _ => ty,
        }
    }

    fn value(&self, version: Version) -> Value<'c> {
        match version {
            Version::Original(value) => self.handles.values[value],
            Version::New(new) => self.created[new].expect("all values are created first"),
            Version::Null => unreachable!("only a merge of bases takes null"),
        }
    }

    /// `version` as an input of type `ty` for `user`.
    fn input(&self, version: Version, ty: Type<'c>, user: Op<'c>) -> Value<'c> {
        match version {
            Version::Null => null_reference(Builder::before(user), ty),
            _ => cast_reference(Builder::before(user), self.value(version), ty),
        }
    }

    fn statepoint(&self, site: Site) -> Statepoint<'c> {
        Statepoint::of(self.handles.sites[site]).expect("lowered statepoints have been refused")
    }

    fn create_relocates(&mut self, relocates: &[(Site, New)]) {
        let mut factory = RelocateFactory::default();
        let mut indices = vec![0; self.plan.values.len()];
        for group in relocates.chunk_by(|a, b| a.0 == b.0) {
            let statepoint = self.statepoint(group[0].0);
            let first = statepoint.positions(Segment::Live).len();
            for (index, &(_, new)) in (first..).zip(group) {
                indices[new.index()] = index;
            }
            let op = statepoint.op();
            let last = op.next().filter(|next| next.is("gc.result")).unwrap_or(op);
            let builder = Builder::after(last).located(op.location());
            for &(_, new) in group {
                if let Recipe::Relocate { base, .. } = self.plan.values[new].1 {
                    let pair = (indices[base.index()], indices[new.index()]);
                    let ty = self.type_of(new);
                    self.created[new] = Some(factory.create(builder, statepoint, pair, ty));
                }
            }
        }
    }

    /// Creates the selects and the recomputed pointers, on the operands of their originals.
    fn create_ops(&mut self) {
        for (new, (_, recipe)) in &self.plan.values {
            let model = || self.original(new).defining_op().expect("an op made it");
            self.created[new] = Some(match *recipe {
                Recipe::Select(_) => {
                    let (name, operands) = (model().name(), Vec::from_iter(model().operands()));
                    Builder::before(model()).value(name.as_str(), &operands, self.type_of(new))
                }
                Recipe::Recompute { user, .. } => {
                    let builder = Builder::before(self.handles.uses[user].outermost);
                    builder.clone_op(model()).result()
                }
                Recipe::Relocate { .. } | Recipe::Argument { .. } => continue,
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
                Recipe::Recompute { from, .. } => op().set_operand(0, self.value(from)),
                Recipe::Relocate { .. } | Recipe::Argument { .. } => {}
            }
        }
    }

    /// Erases the pointers that are now recomputed at all their uses, each before its operand.
    fn erase_replaced_originals(&self) {
        let recomputed = self.plan.values.values().filter_map(|entry| match entry {
            (Subject::Value(value), Recipe::Recompute { .. }) => Some(*value),
            _ => None,
        });
        let mut recomputed: Vec<_> = recomputed.collect();
        recomputed.sort_unstable();
        recomputed.dedup();
        let originals = recomputed.into_iter().rev().map(|value| self.handles.values[value]);
        originals
            .filter(|value| !value.is_used())
            .filter_map(Value::defining_op)
            .for_each(Op::erase);
    }

    fn extend_live_list(&self, group: &[(Site, New)]) {
        let statepoint = self.statepoint(group[0].0);
        let added = group.iter().filter_map(|&(_, new)| match self.plan.values[new].1 {
            Recipe::Relocate { before, .. } => Some(self.value(before)),
            _ => None,
        });
        let live: Vec<Value> = statepoint.operands(Segment::Live).chain(added).collect();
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
        for (turn, &edge) in self.cfg.graph.incoming(group[0].0).iter().enumerate() {
            let (branch, successor) = self.cfg.branch(edge);
            values.clear();
            for &(first, ty) in &arguments {
                values.push(self.input(self.plan.inputs[first + turn], ty, branch));
            }
            pass_along_edge(branch, successor, &values);
        }
    }
}
