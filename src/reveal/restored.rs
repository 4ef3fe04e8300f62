//! References that are made from the address of another, within one function or across a call.

use gc_mlir_dialects::ir::{Builder, Op, Value};
use hashbrown::HashSet;

use super::Subject;
use crate::{
    analysis::touches,
    diagnostic::Diagnostic,
    graph::Direction::{Backward, Forward},
    model::{
        Build, Cast, Kind, Meaning, Operator, Origins, Reach, Spread, arguments_of, is_literal,
        made_by,
    },
};

/// How a number or a plain pointer comes from an address, from the plainest way to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Same,
    ConstantOffset,
    VariableOffset,
    /// It may have lost a tag, and so be a base whatever it comes from.
    Masked,
}

impl<'c> Subject<'_, 'c> {
    /// Gives the caller of a function that returns a plain pointer into its argument a cast of its
    /// own, so that the pointer is known for an address.
    pub(super) fn show_returned_addresses(&mut self) {
        let parameters = &self.module.parameters;
        for &call in self.ops.calls.iter().filter(|_| parameters.any_exposed()) {
            // A guaranteed tail call has nothing behind it, and an invoke is not followed.
            let Some(result) =
                returned_pointer(call).filter(|_| !self.program.calls.is_guaranteed_tail(call))
            else {
                continue;
            };
            if let Some(cast) =
                parameters.exposure(call).filter(|_| self.outlives_safepoint(result))
            {
                let message = "this gives an address in the heap, which is needed after objects may have moved";
                let help = "return the reference, and take its address in the caller";
                let error = Diagnostic::error(call.location(), message, help);
                self.refusals.push(error.with_note(cast, "the address is taken here"));
            }
            let (builder, word) = (Builder::after(result), call.context().integer_type(64));
            let objects = arguments_of(call).into_iter().enumerate();
            let objects = objects
                .filter(|&(at, it)| it.ty().is_gc_operand() && parameters.is_exposed(call, at));
            let (mut pointer, uses) = (result.result(), Vec::from_iter(result.result().uses()));
            for (_, object) in objects {
                let address = builder.gc(Kind::Address, &[object], word);
                let number = builder.llvm(Kind::ToInteger, &[pointer], word);
                let distance =
                    builder.llvm(Kind::Binary(Operator::Subtract), &[number, address], word);
                let sum = builder.llvm(Kind::Binary(Operator::Add), &[address, distance], word);
                pointer = builder.llvm(Kind::Cast(Cast::FromInteger), &[sum], pointer.ty());
            }
            uses.into_iter().for_each(|(user, position)| user.set_operand(position, pointer));
        }
    }

    /// Whether the plain pointer that `op` gives is used during a safepoint, or behind one.
    fn outlives_safepoint(&self, op: Op<'c>) -> bool {
        let (function, order) = (self.function, self.order());
        let all = touches(function, function.op, op.result());
        let uses = || all.iter().map(|touch| touch.op).filter(|&op| function.consumes_address(op));
        let (life, after) = (order.sweep(Backward, uses(), [op]), order.sweep(Forward, [op], [op]));
        let is_between = |at| after.covers(at) && order.point(op) != Some(at);
        uses().any(|op| order.is_safepoint(op)) || life.among(&order.safepoints).any(is_between)
    }

    /// A cast to a reference gives a base, unless the function shows that it is a derived pointer.
    pub(super) fn derive_restored_references(&mut self) {
        let (function, strategy) = (self.function, &*self.function.strategy);
        // Most come straight from memory, a call or a slot.
        let is_computed = |value: Value| {
            value.defining_op().is_none_or(|op| {
                !op.kind().gives_bases() && op.kind() != Kind::StackSlot && !op.kind().is_literal()
            })
        };
        let is_due = |op: &Op<'c>| {
            op.result().ty().is_gc_operand()
                && is_computed(op.operand(0))
                && !op.operand(0).ty().is_gc_operand()
                && strategy.restores_address(*op)
        };
        let restores = Vec::from_iter(self.ops.casts.iter().copied().filter(is_due));
        if restores.is_empty() {
            return;
        }
        let exposes = |op: &Op<'c>| strategy.exposes_address(*op) && !is_literal(op.operand(0));
        let spread = Spread { function: function.op, strategy, reach: Reach::Address };
        let exposed = spread.from(&Vec::from_iter(function.op.descendants().filter(exposes)));
        let mut merged = Vec::new();
        for restore in restores.into_iter().filter(|op| exposed.contains_key(&op.operand(0))) {
            match trace(&exposed, restore.operand(0)) {
                Some((cast, way)) => derive(restore, cast, way),
                None => merged.push(restore),
            }
        }
        merged.retain(|restore| {
            is_accessed(restore.result()) && way_of(restore.operand(0).defining_op()) != Way::Masked
        });
        let makers =
            exposed.keys().filter_map(|value| value.defining_op()).filter(|_| !merged.is_empty());
        let is_offset =
            |&op: &Op<'c>| matches!(way_of(Some(op)), Way::ConstantOffset | Way::VariableOffset);
        let inside = spread.from(&Vec::from_iter(makers.filter(is_offset)));
        for restore in merged.into_iter().filter(|op| inside.contains_key(&op.operand(0))) {
            if let Some(safepoint) = self.order().crossed_by(restore.result()) {
                let message =
                    "this makes a reference of an address inside an object that is not known";
                let help = "keep the pointer a reference while you compute it";
                let error = Diagnostic::error(restore.location(), message, help);
                self.refusals.push(error.with_note(safepoint.location(), "objects may move here"));
            }
        }
    }
}

/// The op that gives the one result of a call, if that is a plain pointer.
fn returned_pointer(call: Op<'_>) -> Option<Op<'_>> {
    let mut users = call.results().flat_map(Value::uses).map(|(user, _)| user);
    let op = if call.kind() == Kind::Call {
        call
    } else {
        users.find(|op| op.kind() == Kind::Result)?
    };
    let is_plain = op.results().len() == 1 && op.result().ty().address_space() == Some(0);
    (is_plain && op.next().is_some()).then_some(op)
}

fn way_of(op: Option<Op>) -> Way {
    let Some(op) = op else { return Way::Same };
    match op.kind() {
        Kind::Offset | Kind::Binary(Operator::Add | Operator::Subtract | Operator::Or) => {
            let variables = op.operands().filter(|&operand| !is_literal(operand)).count();
            if variables > 1 { Way::VariableOffset } else { Way::ConstantOffset }
        }
        Kind::Binary(_) | Kind::Mask => Way::Masked,
        _ => Way::Same,
    }
}

/// The one cast that `value` is computed from, if no merge lies between.
fn trace<'c>(exposed: &Origins<'c>, mut value: Value<'c>) -> Option<(Op<'c>, Way)> {
    let (mut way, mut seen) = (Way::Same, HashSet::new());
    while seen.insert(value) {
        let op = value.defining_op().filter(|op| !op.has_regions() && op.kind() != Kind::Select)?;
        if exposed[&value] == op {
            let is_word = value.ty().address_space().or(value.ty().integer_width()).is_some();
            return (is_word && op.operand(0).ty().is_gc_operand()).then_some((op, way));
        }
        let mut sources = op.operands().filter(|operand| exposed.contains_key(operand));
        value = sources.next().filter(|_| sources.next().is_none())?;
        way = way.max(way_of(Some(op)));
    }
    None
}

/// Whether an operand is a pointer that memory is reached through.
fn is_access((user, position): (Op, usize)) -> bool {
    match user.kind() {
        Kind::Load | Kind::HeapLoad | Kind::Offset | Kind::Copy | Kind::Fill => true,
        Kind::Cast(Cast::Bits) => user.result().uses().all(is_access),
        _ => user.row().destination == Some(position),
    }
}

fn is_accessed(pointer: Value) -> bool {
    pointer.uses().any(is_access)
}

/// A distance between two addresses of one object is right whenever they were read.
fn derive<'c>(restore: Op<'c>, cast: Op<'c>, way: Way) {
    let (source, result, builder) = (cast.operand(0), restore.result(), Builder::before(restore));
    let leaves = |(user, position): (Op, usize)| {
        user.kind().calls() || user.kind() == Kind::Return || user.row().stored == Some(position)
    };
    // A small integer may be computed in the same way, and so may another object's address.
    let is_pointer =
        is_accessed(result) || is_accessed(source) || made_by(source, Kind::Alloc).is_some();
    let uses = match way {
        Way::VariableOffset if result.uses().any(leaves) => Vec::new(),
        Way::Same => result.uses().collect(),
        Way::ConstantOffset | Way::VariableOffset if is_pointer => result.uses().collect(),
        _ => Vec::from_iter(result.uses().filter(|&it| is_access(it))),
    };
    if uses.is_empty() {
        return;
    }
    let mut pointer = builder.cast(source, result.ty());
    if way != Way::Same {
        let word = builder.context().integer_type(64);
        let sides = [restore.operand(0), cast.result()].map(|it| match it.ty().address_space() {
            Some(_) => builder.llvm(Kind::ToInteger, &[it], word),
            None => builder.widened(it),
        });
        let distance = builder.llvm(Kind::Binary(Operator::Subtract), &sides, word);
        pointer = builder.offset(pointer, distance, 1);
    }
    uses.into_iter().for_each(|(user, position)| user.set_operand(position, pointer));
    if !result.is_used() {
        restore.erase();
    }
}
