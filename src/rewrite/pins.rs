//! Pins each object whose address is needed across a safepoint, or during one.
//!
//! An address outside a reference cannot be updated, so its object must stay. The pin is a stack slot
//! that lives from the cast to the last use of anything that is made from it. What cannot be pinned
//! is left as it is, for the verifier to refuse.

use gc_mlir_dialects::{
    gc::{Continuation, Segment, Statepoint},
    ir::{Builder, Op, Value},
};
use hashbrown::{HashMap, HashSet};

use super::{Rewriter, stack::Memory};
use crate::{
    graph::{
        Direction::{Backward, Forward},
        END, Node, START, Sweep,
    },
    model::{
        Build, Cast, Function, Kind, Meaning, Order, Origins, Pins, Reach, Spread, Variable,
        arguments_of, is_literal, made_by, new_optional_pin, new_pin, offsets_from, set_pin,
    },
};

/// What becomes of the address that one cast gives.
#[derive(Default)]
struct Address<'c> {
    /// The values that are it, or are made from it.
    values: HashSet<Value<'c>>,
    /// The ops that need it to be right.
    uses: Vec<Op<'c>>,
    variables: HashMap<Value<'c>, Variable<'c>>,
    /// The other places that it is stored at, from where anything may read it.
    places: Vec<Value<'c>>,
}

impl<'c> Rewriter<'_, 'c> {
    /// Returns the pins, which are yet to become roots.
    pub fn pin_addresses(&self, casts: &[Op<'c>]) -> Vec<Memory<'c>> {
        let function = self.function;
        let casts =
            Vec::from_iter(casts.iter().copied().filter(|cast| cast.is_inside(function.op)));
        let is_shared = |cast: &Op| {
            cast.result().uses().filter(|it| function.consumes_address(it.0)).nth(1).is_some()
        };
        if casts.is_empty() || !(function.has_bundled_runtime || casts.iter().any(is_shared)) {
            return Vec::new();
        }
        let spread =
            Spread { function: function.op, strategy: &function.strategy, reach: Reach::Address };
        let (known, order) =
            (spread.with_variables(&casts, &spread.from(&casts)), self.program.order_of(function));
        let pinned = Pins::among(function.entry().ops());
        let pinned: HashSet<Op> = pinned.covered().map(|(op, _)| op).collect();
        let is_due = |cast: &Op<'c>| {
            cast.operand(0).ty().is_gc_operand()
                && !is_literal(cast.operand(0))
                && !pinned.contains(cast)
        };
        let plan = |cast| {
            let address = Address::of(function, cast, &known);
            let ends = address.ends(function, &order, cast)?;
            Some((cast, ends, address.merged_uses(&order, cast)))
        };
        let mut plans = Vec::from_iter(casts.into_iter().filter(is_due).filter_map(plan));
        for (cast, _, merged) in &plans {
            for &(user, position) in merged {
                user.set_operand(position, Builder::before(user).clone_op(*cast).result());
            }
        }
        plans.retain(|_| function.has_bundled_runtime);
        let element = function.op.context().pointer_type(1);
        let pin = |is_merged: bool| {
            if is_merged { new_optional_pin(function) } else { new_pin(function) }
        };
        let pins = Vec::from_iter(plans.iter().map(|plan| pin(!plan.2.is_empty())));
        // A pin's store comes last, right in front of its cast.
        for ((_, ends, _), &pin) in plans.iter().zip(&pins) {
            ends.iter().for_each(|&end| _ = Builder::before(end).perform(Kind::LifeEnd, &[pin]));
        }
        for (&(cast, ..), &pin) in plans.iter().zip(&pins) {
            let builder = Builder::before(cast);
            builder.perform(Kind::LifeStart, &[pin]);
            set_pin(builder, pin, builder.base_of(cast.operand(0)));
        }
        pins.into_iter().map(|address| Memory { address, element }).collect()
    }
}

impl<'c> Rewriter<'_, 'c> {
    /// A variadic function keeps its further arguments in memory that no map describes, so each of
    /// these `statepoints` pins the references that it passes.
    pub fn pin_variadic_arguments(&self, statepoints: &[Op<'c>]) -> Vec<Memory<'c>> {
        let (function, mut pins) = (self.function, Vec::new());
        for statepoint in statepoints.iter().filter_map(|&op| Statepoint::of(op)) {
            let op = statepoint.op();
            let fixed = self.program.callee(op).and_then(Op::signature).map_or(0, |it| it.0.len());
            let arguments = statepoint.operands(Segment::Arguments).skip(fixed);
            for object in arguments.filter(|&it| it.ty().is_gc_operand() && !is_literal(it)) {
                let (pin, builder) = (new_pin(function), Builder::before(op));
                builder.perform(Kind::LifeStart, &[pin]);
                set_pin(builder, pin, builder.base_of(object));
                for first in statepoint.continuations().filter_map(|way| first_behind(way)) {
                    Builder::before(first).perform(Kind::LifeEnd, &[pin]);
                }
                pins.push(Memory { address: pin, element: op.context().pointer_type(1) });
            }
        }
        pins
    }
}

fn first_behind(way: Continuation<'_>) -> Option<Op<'_>> {
    let op = way.statepoint().op();
    past_leaders(op.next().or_else(|| way.block().ops().next())?)
}

/// The first op, from `op` on, that another may be put in front of.
fn past_leaders(op: Op<'_>) -> Option<Op<'_>> {
    std::iter::successors(Some(op), |op| op.next()).find(|op| !op.row().leads)
}

impl<'c> Address<'c> {
    /// `known` has the addresses that all casts give.
    fn of(function: &Function<'c>, cast: Op<'c>, known: &Origins<'c>) -> Self {
        let strategy = &*function.strategy;
        let reached = |reach| {
            Spread { function: function.op, strategy, reach }.with_variables(&[cast], known)
        };
        let (plain, mut address) = (reached(Reach::Address), Self::default());
        let is_single = plain.keys().all(|&value| !is_merge(value));
        for (value, (user, position)) in
            plain.keys().flat_map(|&it| it.uses().map(move |user| (it, user)))
        {
            // Two numbers that come from one reading go stale together.
            let is_foreign =
                |other| known.contains_key(&other) && !(is_single && plain.contains_key(&other));
            let compares = user.kind().compares() && is_foreign(user.operand(1 - position));
            address.uses.extend((compares || function.consumes_address(user)).then_some(user));
            if let Some(place) =
                user.row().destination.filter(|_| user.row().stored == Some(position))
            {
                address.note_store(function, value, user.operand(place));
            }
        }
        // A number in disguise matters only where a pointer is made of it.
        let traces = reached(Reach::Trace);
        let users = traces.keys().flat_map(|value| value.uses()).map(|(user, _)| user);
        let restores = |&op: &Op<'c>| {
            strategy.restores_address(op) || op.kind() == Kind::Cast(Cast::FromInteger)
        };
        address.uses.extend(users.filter(restores));
        address.values = plain.into_keys().chain(traces.into_keys()).collect();
        address
    }

    fn note_store(&mut self, function: &Function<'c>, value: Value<'c>, place: Value<'c>) {
        let is_local = || made_by(offsets_from(function, place).0, Kind::StackSlot).is_some();
        // What is loaded as a reference is an address no more, but must be right until then.
        let is_followed = |it: &Variable<'c>| {
            !it.loads.iter().any(|load| function.strategy.holds_reference(load.result().ty()))
        };
        if self.variables.contains_key(&place) {
        } else if let Some(variable) = Variable::of(place).filter(is_followed) {
            self.variables.insert(place, variable);
        } else if !place.ty().is_gc_operand()
            && (value.ty().address_space().is_some() || is_local())
        {
            self.places.push(place);
        }
    }

    /// The ops in front of which its pin ends. There is no answer if it needs none, or can have none.
    fn ends(
        &self,
        function: &Function<'c>,
        order: &Order<'c>,
        cast: Op<'c>,
    ) -> Option<Vec<Op<'c>>> {
        let life = order.sweep(Backward, self.uses.iter().copied(), [cast]);
        let is_passed = |&op: &Op<'c>| {
            order.is_safepoint(op) && arguments_of(op).iter().any(|it| self.values.contains(it))
        };
        let is_needed = !self.places.is_empty()
            || self.uses.iter().any(is_passed)
            || life.among(&order.safepoints).next().is_some();
        (is_needed && !self.outlives_next_reading(function, order, cast)).then_some(())?;
        // Behind a merge, the way back from a use may miss the cast.
        let stays = !self.places.is_empty() || life.covers((Node::ROOT, START));
        Some(if stays { Vec::new() } else { self.last_places(order, &life) })
    }

    /// LLVM's casts are pure, so an optimiser leaves one for both sides of a safepoint. If that is
    /// all that is wrong, these are the later uses, which can read the address again.
    fn merged_uses(&self, order: &Order<'c>, cast: Op<'c>) -> Vec<(Op<'c>, usize)> {
        let crossed = order.sweep(Forward, [cast], [cast]).among(&order.safepoints);
        let later = Sweep::new(&order.flow.graph, Forward, order.point(cast)).beyond(crossed);
        let is_late = |op: Op<'c>| order.point(op).is_some_and(|at| later.covers(at));
        let (late, early): (Vec<_>, Vec<_>) = cast.result().uses().partition(|it| is_late(it.0));
        let is_cured = |&op: &Op<'c>| {
            let is_direct =
                || op.operands().all(|it| it == cast.result() || !self.values.contains(&it));
            !order.is_safepoint(op) && (!is_late(op) || (is_direct() && !op.kind().compares()))
        };
        let is_merged = cast.is_pure()
            && !early.is_empty()
            && self.places.is_empty()
            && self.uses.iter().all(is_cured);
        late.into_iter().filter(|it| is_merged && self.uses.contains(&it.0)).collect()
    }

    /// Whether the cast may run again, and take the pin, while the address is still to be used.
    fn outlives_next_reading(
        &self,
        function: &Function<'c>,
        order: &Order<'c>,
        cast: Op<'c>,
    ) -> bool {
        let Some(reading) = order.point(cast) else { return true };
        let lingers = || {
            let is_live = |it: &Variable<'c>| {
                order
                    .sweep(Backward, it.loads.iter().copied(), it.stores.iter().copied())
                    .covers(reading)
            };
            let mut values = self.values.iter().filter(|&&value| value != cast.result());
            self.places.iter().any(|&place| offsets_from(function, place).1.exact().is_none())
                || self.variables.values().any(is_live)
                || values.any(|&value| order.life_of(value).covers(reading))
        };
        let may_linger =
            !self.places.is_empty() || self.values.iter().any(|&value| is_merge(value));
        may_linger && lingers() && order.sweep(Forward, [cast], []).covers(reading)
    }

    /// The first ops at which it is no longer live, in order.
    fn last_places(&self, order: &Order<'c>, life: &Sweep) -> Vec<Op<'c>> {
        let uses = Vec::from_iter(self.uses.iter().filter_map(|&op| Some((op, order.point(op)?))));
        let last = uses.iter().filter(|&&(_, (run, at))| !life.covers((run, at)));
        let (at_ends, within): (Vec<_>, Vec<_>) =
            last.partition(|it: &&(Op, _)| order.flow.last(it.1.0) == it.0);
        let through =
            life.stretches().into_iter().filter(|it| it.end().1 == END).map(|it| it.end().0);
        let runs = through.chain(at_ends.into_iter().map(|it: &(Op, (Node, u32))| it.1.0));
        let left = runs
            .flat_map(|run| order.flow.graph.successors(run))
            .filter(|&run| !life.covers((run, START)));
        let firsts = left.filter_map(|run| order.flow.ops(run).next());
        let places = within.into_iter().filter_map(|it: &(Op, _)| it.0.next()).chain(firsts);
        let mut places = Vec::from_iter(places.filter_map(past_leaders));
        places.sort_by_key(|&op| order.point(op));
        places.dedup();
        places
    }
}

/// Whether `value` may be one of several, from different times.
fn is_merge(value: Value) -> bool {
    value
        .defining_op()
        .is_none_or(|op| op.has_regions() || matches!(op.kind(), Kind::Load | Kind::Select))
}
