//! Checks that the object of a pinned address stays pinned for as long as that is needed.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Op, Value},
};

use super::{
    ages::Ages,
    bases::{Checker, Lane},
    subject::Subject,
};
use crate::{
    diagnostic::Diagnostic,
    graph::Direction,
    model::{Collects, Kind, Meaning, Order, Origins, Reach, Spread, listed_regions, slot_number},
};

pub fn check<'c>(subject: &Subject<'_, 'c>, ages: &Ages<'c>) -> Vec<Diagnostic<'c>> {
    let function = subject.function;
    let casts = subject.steps().filter(|it| subject.pinned.contains_key(&it.op)).map(|it| it.op);
    let casts = Vec::from_iter(casts.filter(|&op| function.strategy.exposes_address(op)));
    if casts.is_empty() {
        return Vec::new();
    }
    let order =
        Order::new(function.body, |op| subject.program.collects(function, op).moves_objects());
    let claim = |cast: &Op<'c>| {
        (Lane::first(subject.pinned[cast].operand(0)), Lane::first(cast.operand(0)))
    };
    let checker = Checker::new(subject, ages);
    let holds = checker.judge(casts.iter().map(claim));
    // Two loads of one word of a lowered frame cannot be told to be the same.
    let is_lowered = subject.steps().any(|step| step.collects == Collects::Lowered);
    let spread =
        Spread { function: function.op, strategy: &function.strategy, reach: Reach::Address };
    // A difference from the address of any cast, pinned or not, is no address.
    let all = subject.steps().map(|it| it.op).filter(|&op| function.strategy.exposes_address(op));
    let all = Vec::from_iter(all);
    let known = spread.with_variables(&all, &spread.from(&all));
    let fault = |&cast: &Op<'c>| {
        let help = "run --gc-rewrite on the program as it was before the pass that did this";
        if !is_lowered && !holds(claim(&cast)) {
            let message = "this address is not in the object that is pinned for it";
            return Some(Diagnostic::error(cast.location(), message, help));
        }
        let end = early_end(subject, &order, cast, &spread.among(&[cast], &known))?;
        let error = Diagnostic::error(cast.location(), "this address outlives its pin", help);
        Some(error.with_note(end.location(), "its object may move from here on"))
    };
    casts.iter().filter_map(fault).collect()
}

/// An op, between a cast and a use of its address, that empties the pin or collects without it.
fn early_end<'c>(
    subject: &Subject<'_, 'c>,
    order: &Order<'c>,
    cast: Op<'c>,
    reached: &Origins<'c>,
) -> Option<Op<'c>> {
    let store = subject.pinned[&cast];
    let users = reached.keys().flat_map(|value| value.uses()).map(|(user, _)| user);
    let uses = Vec::from_iter(users.filter(|&user| subject.function.consumes_address(user)));
    let (pin, life) = (store.operand(1), order.sweep(Direction::Backward, uses.clone(), [cast]));
    let after = order.sweep(Direction::Forward, [cast], [cast]);
    let is_between = |op| order.point(op).is_some_and(|at| life.covers(at) && after.covers(at));
    let writes =
        pin.uses().map(|(user, _)| user).filter(|op| matches!(op.kind(), Kind::Store | Kind::Fill));
    let crossed =
        life.among(&order.safepoints).filter(|&at| after.covers(at)).map(|at| subject.op_at(at));
    let mut safepoints = crossed.chain(uses.into_iter().filter(|&op| order.is_safepoint(op)));
    writes
        .filter(|&op| op != store)
        .find(|&op| is_between(op))
        .or_else(|| safepoints.find(|&op| !lists(op, pin)))
}

fn lists<'c>(statepoint: Op<'c>, pin: Value<'c>) -> bool {
    let numbers = pin.uses().filter(|(user, _)| user.kind() == Kind::RootSlot);
    let mut numbers = numbers.map(|(user, _)| slot_number(user));
    match Statepoint::of(statepoint) {
        Some(statepoint) => numbers.any(|number| statepoint.slots().any(|slot| slot == number)),
        None => listed_regions(statepoint).iter().any(|region| region.start == pin),
    }
}
