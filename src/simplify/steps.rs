//! Makes the ops that the engine has extracted.

use std::ops::Range;

use gc_mlir_dialects::{
    gc::{Path, Place, RelocateFactory},
    ir::{Builder, GepFlags, Op, Type, Value},
};
use gc_mlir_patterns::{
    engine::{Choice, Step, ValueId},
    facts::Fact,
    term::Operator,
};
use hashbrown::HashMap;

use super::handles::{Handle, Handles};
use crate::model::{Build, Dialect, Equality, Kind, attr};

/// The results of the steps of one function.
pub struct Steps<'a, 'c> {
    steps: &'a [Step],
    handles: &'a Handles<'c>,
    /// By step. A Boolean is made when it is asked for, since it or its opposite may be wanted.
    made: Vec<Option<Value<'c>>>,
    booleans: HashMap<(Choice, bool), Value<'c>>,
    factory: RelocateFactory<'c>,
    /// By site, the new live list.
    pub live: Vec<Vec<Value<'c>>>,
    live_indices: HashMap<(usize, Value<'c>), usize>,
    relocates: HashMap<(ValueId, (usize, usize)), Value<'c>>,
    /// By value, whether it is a relocate that serves a step.
    pub reused: Vec<bool>,
    /// Each op that shares these operands with the one that it is modelled on.
    pub copies: Vec<(Op<'c>, Op<'c>, Range<usize>)>,
}

impl<'a, 'c> Steps<'a, 'c> {
    pub fn make(steps: &'a [Step], handles: &'a Handles<'c>) -> Self {
        let mut this = Self {
            steps,
            handles,
            made: vec![None; steps.len()],
            booleans: HashMap::new(),
            factory: RelocateFactory::default(),
            live: handles.sites.iter().map(|site| site.fixed.clone()).collect(),
            live_indices: HashMap::with_capacity(steps.len()),
            relocates: HashMap::with_capacity(steps.len()),
            reused: vec![false; handles.values.len()],
            copies: Vec::new(),
        };
        for (site, list) in this.live.iter().enumerate() {
            this.live_indices
                .extend(list.iter().enumerate().map(|(at, &value)| ((site, value), at)));
        }
        // Relocates come first at their point, and keep their order.
        let rank = |(index, step): (usize, &Step)| {
            let rank = match step.operator {
                Operator::Relocate if this.own_relocate(step).is_some() => (0, step.origin),
                Operator::Relocate => (1, index),
                _ => (2, index),
            };
            (step.point.block, step.point.index, rank, index)
        };
        let mut order: Vec<_> = steps.iter().enumerate().map(rank).collect();
        order.sort_unstable();
        for (.., index) in order {
            let step = &steps[index];
            this.made[index] = step.ty.map(|ty| this.reference(step, handles.types[ty as usize]));
        }
        this
    }

    /// The value of a choice, or the opposite of a Boolean one.
    pub fn value(&mut self, choice: Choice, negated: bool) -> Value<'c> {
        let (value, has_negated) = match choice {
            Choice::New(step) => match self.made[step] {
                Some(reference) => return reference,
                None => (None, !negated),
            },
            Choice::Original(value) => match self.handles.values[value] {
                Handle::Leaf(value) | Handle::Argument { value, .. } => (Some(value), false),
                Handle::Term { op, negated } => (Some(op.result()), negated),
                Handle::PartOf(select) => (Some(select.operand(0)), false),
                Handle::Relocate { .. } | Handle::Token { .. } => {
                    unreachable!("a relocate is a step")
                }
            },
            Choice::Literal(_) => unreachable!("a distance or a type is no value"),
        };
        if let Some(value) = value.filter(|_| has_negated == negated) {
            return value;
        } else if let Some(&known) = self.booleans.get(&(choice, negated)) {
            return known;
        }
        let made = match (choice, value.and_then(Value::defining_op)) {
            (Choice::New(step), _) => self.test(&self.steps[step], negated),
            (_, op) => {
                let op = op.expect("only the result of an op is ever negated");
                Builder::after(op).not(op.result())
            }
        };
        self.booleans.insert((choice, negated), made);
        made
    }

    fn operand(&mut self, step: &Step, position: usize) -> Value<'c> {
        self.value(step.operands[position], false)
    }

    fn builder(&self, step: &Step) -> Builder<'c> {
        Builder::before(self.handles.op_after(step.point))
            .located(self.handles.location(step.origin))
    }

    fn test(&mut self, step: &Step, negated: bool) -> Value<'c> {
        if let Operator::Boolean(value) = step.operator {
            return self.builder(step).boolean(value != negated);
        }
        let right = (step.operator == Operator::Equal).then(|| self.operand(step, 1));
        Equality { left: self.operand(step, 0), right, negated }.build(self.builder(step))
    }

    fn reference(&mut self, step: &Step, ty: Type<'c>) -> Value<'c> {
        if step.operator == Operator::Relocate {
            return self.relocate(step, ty);
        }
        let builder = self.builder(step);
        let undefined = |kind| builder.llvm(kind, &[], ty.context().pointer_type(1));
        let value = match step.operator {
            Operator::Null(_) => builder.null(ty),
            Operator::Undef(_) => undefined(Kind::Undef),

            Operator::Poison(_) => undefined(Kind::Poison),
            Operator::Offset => self.offset(step, builder),
            Operator::Select => {
                let operands = [0, 1, 2].map(|position| self.operand(step, position));
                let dialect = if ty.is_llvm_compatible() { Dialect::Llvm } else { Dialect::Core };
                let select = builder.make(dialect, Kind::Select, &operands, ty);
                if let (Some(op), Some(model)) =
                    (select.defining_op(), self.model(step.operands[0]))
                {
                    self.copies.push((op, model, 0..1));
                }
                select
            }
            _ => self.operand(step, 0),
        };
        builder.cast(value, ty)
    }

    /// The op that a condition or a distance is part of.
    fn model(&self, choice: Choice) -> Option<Op<'c>> {
        match choice {
            Choice::Original(value) if let Handle::PartOf(op) = self.handles.values[value] => {
                Some(op)
            }
            _ => None,
        }
    }

    fn offset(&mut self, step: &Step, builder: Builder<'c>) -> Value<'c> {
        let from = self.operand(step, 0);
        let model = match step.operands[1] {
            Choice::Literal(bytes @ Operator::Bytes(count, in_bounds)) => {
                match self.handles.offsets.get(&(from.ty(), bytes)) {
                    Some(&model) => model,
                    None => return fixed_offset(builder, from, count, in_bounds),
                }
            }
            variable => self.model(variable).expect("a distance is fixed, or part of an op"),
        };
        let from = builder.cast(from, model.operand(0).ty());
        let copy = builder.clone_op(model);
        copy.set_operand(0, from);
        copy.set_location(self.handles.location(step.origin));
        self.copies.push((copy, model, 1..model.operand_count()));
        copy.result()
    }

    /// The op that the step was made for, with its indices, if that is a relocate of its token.
    fn own_relocate(&self, step: &Step) -> Option<(Op<'c>, (usize, usize))> {
        match self.handles.values[step.origin] {
            Handle::Relocate { op, token, indices }
                if step.operands[0] == Choice::Original(token) =>
            {
                Some((op, indices))
            }
            _ => None,
        }
    }

    fn relocate(&mut self, step: &Step, ty: Type<'c>) -> Value<'c> {
        let Choice::Original(token) = step.operands[0] else { unreachable!("a token is a leaf") };
        let Handle::Token { way, site } = self.handles.values[token] else {
            unreachable!("a relocate takes a token");
        };
        let indices = [1, 2].map(|position| {
            let value = self.operand(step, position);
            *self.live_indices.entry((site, value)).or_insert_with(|| {
                self.live[site].push(value);
                self.live[site].len() - 1
            })
        });
        let indices = indices.into();

        let own = self.own_relocate(step).filter(|(op, _)| op.result().ty() == ty);
        let value = match (self.relocates.get(&(token, indices)), own) {
            (Some(&twin), _) => twin,
            (None, Some((op, old))) if !std::mem::replace(&mut self.reused[step.origin], true) => {
                if old != indices {
                    op.set_attribute(attr::BASE, ty.context().integer(32, indices.0 as i64));
                    op.set_attribute(attr::DERIVED, ty.context().integer(32, indices.1 as i64));
                }
                op.result()
            }
            _ => self.factory.create(self.builder(step), way, indices, ty),
        };
        self.relocates.insert((token, indices), value);

        let op = || value.defining_op().expect("it is a relocate");
        if step.facts.has(Fact::NonNull) {
            op().set_attribute(attr::NON_NULL, ty.context().unit());
        }
        if step.facts.has(Fact::Aligned) {
            op().set_attribute(
                attr::ALIGNMENT,
                ty.context().integer(64, step.facts.alignment() as i64),
            );
        }
        value
    }
}

fn fixed_offset<'c>(
    builder: Builder<'c>,
    from: Value<'c>,
    count: i64,
    in_bounds: bool,
) -> Value<'c> {
    let count = builder.constant(64, count);
    if from.ty().is_gc_ref() {
        return builder.derive(Place { object: from, path: Path::Bytes(count) });
    }
    let pointer = builder.offset(from, count, 1);
    if let Some(gep) = pointer.defining_op().filter(|_| in_bounds) {
        gep.set_gep_flags(GepFlags::IN_BOUNDS);
    }
    pointer
}
