//! One function under inspection, with what every check needs to know about it.

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Op, Type, Value},
};
use hashbrown::HashMap;

use super::{
    flow::{Flow, Time},
    horizon::{self, Horizon},
};
use crate::{
    analysis::Node,
    foreign::{self, Effect},
    ir::Kind,
    program::{CallClass, Function, Program},
};

pub struct Subject<'a, 'c> {
    pub program: &'a Program<'c>,
    pub function: &'a Function<'c>,
    pub flow: Flow<'c>,
    entry_horizons: SecondaryMap<Node, Horizon>,
    last_statepoints: SecondaryMap<Node, Option<Time>>,
    holders: RefCell<HashMap<Type<'c>, bool>>,
}

/// An op, with its time and with the horizon in front of it.
#[derive(Clone, Copy)]
pub struct Step<'c> {
    pub op: Op<'c>,
    pub kind: Kind,
    pub time: Time,
    pub horizon: Horizon,
}

impl<'a, 'c> Subject<'a, 'c> {
    pub fn new(program: &'a Program<'c>, function: &'a Function<'c>) -> Self {
        let mut subject = Self {
            program,
            function,
            flow: Flow::new(function.body),
            entry_horizons: SecondaryMap::new(),
            last_statepoints: SecondaryMap::new(),
            holders: RefCell::default(),
        };
        for (node, run) in &subject.flow.runs {
            let last =
                run.timed_ops().rfind(|&(_, op)| subject.moves_objects(op, subject.kind(op)));
            subject.last_statepoints[node] = last.map(|(time, _)| time);
        }
        let start = |node| subject.flow.runs[node].start;
        subject.entry_horizons =
            horizon::at_starts(&subject.flow.graph, start, &subject.last_statepoints);
        subject
    }

    pub fn kind(&self, op: Op<'c>) -> Kind {
        self.program.kinds.of(op)
    }

    /// Whether `value` is a reference, or has one inside it.
    pub fn holds_reference(&self, value: Value<'c>) -> bool {
        let (ty, mut holders) = (value.ty(), self.holders.borrow_mut());
        *holders.entry(ty).or_insert_with(|| self.function.strategy.holds_reference(ty))
    }

    /// Whether `op` is a statepoint whose roots are settled. Across any other safepoint, references
    /// are still plain values.
    pub fn moves_objects(&self, op: Op<'c>, kind: Kind) -> bool {
        match kind {
            Kind::Statepoint => {
                Statepoint::of(op).is_some_and(|statepoint| !statepoint.is_pending())
            }
            Kind::Call => self.program.calls.classify(op) == CallClass::Lowered,
            _ => false,
        }
    }

    /// Whether a thread may stop at `op`, in any form.
    pub fn is_safepoint(&self, op: Op<'c>, kind: Kind) -> bool {
        match kind {
            Kind::Statepoint | Kind::Poll | Kind::Alloc => true,
            Kind::Call => {
                matches!(self.program.calls.classify(op), CallClass::Safepoint | CallClass::Lowered)
            }
            _ => {
                self.function.strategy.foreign_ops.effect(op) == Some(Effect::Allocating)
                    && !foreign::is_outlined(op)
            }
        }
    }

    pub fn steps_of(&self, node: Node) -> impl Iterator<Item = Step<'c>> {
        let mut horizon = self.entry_horizons[node];
        self.flow.runs[node].timed_ops().map(move |(time, op)| {
            let step = Step { op, kind: self.kind(op), time, horizon };
            if self.moves_objects(op, step.kind) {
                horizon = Horizon::behind(time);
            }
            step
        })
    }

    /// Every op that can be reached, in the order of time.
    pub fn steps(&self) -> impl Iterator<Item = Step<'c>> {
        self.flow.order.iter().flat_map(|&node| self.steps_of(node))
    }

    pub fn exit_horizon(&self, node: Node) -> Horizon {
        self.last_statepoints[node].map_or(self.entry_horizons[node], Horizon::behind)
    }

    pub fn has_statepoints(&self) -> bool {
        self.last_statepoints.values().any(Option::is_some)
    }
}
