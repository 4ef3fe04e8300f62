//! `swifterror` arguments. Each looks like memory, but LLVM keeps what it holds in a register.

use gc_mlir_dialects::ir::{Attribute, Builder, Op, Type, Value};

use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{Access, Build, Function, Kind, Meaning, NewCall, attr, directives},
};

/// Whether the attributes of a parameter or an argument say that it is one.
pub fn is_marked(dictionary: Attribute) -> bool {
    directives::of_parameter(dictionary).any(|name| name == directives::SWIFT_ERROR)
}

/// An argument, and the slot that a call gets in its place.
pub struct StandIn<'c>([Value<'c>; 2]);

/// Gives `call` a new `slot` in place of its `swifterror` argument, if it has one.
pub fn replace<'c>(
    call: &mut NewCall<'c>,
    builder: Builder<'c>,
    slot: impl FnOnce(Type<'c>) -> Value<'c>,
) -> Option<StandIn<'c>> {
    let (argument, _) = call.arguments.iter_mut().find(|argument| is_marked(argument.1))?;
    let original = std::mem::replace(argument, slot(argument.ty()));
    copy(builder, original, *argument);
    Some(StandIn([original, *argument]))
}

impl<'c> StandIn<'c> {
    /// Goes behind the call.
    pub fn copy_back(&self, builder: Builder<'c>) {
        copy(builder, self.0[1], self.0[0]);
    }
}

fn copy<'c>(builder: Builder<'c>, from: Value<'c>, to: Value<'c>) {
    builder.store(builder.load(from, from.ty(), Access::Plain), to, Access::Plain);
}

/// Refuses an error that is a reference, since no stack map can describe its place.
pub fn check<'c>(function: &Function<'c>) -> Outcome<'c> {
    let parameters = function.entry().arguments().zip(function.op.list(attr::ARG_ATTRS));
    let parameters = parameters.filter(|it| is_marked(it.1)).map(|it| it.0);
    let is_slot = |op: &Op| {
        op.kind() == Kind::StackSlot
            && op
                .attribute(attr::LLVM_REST)
                .is_some_and(|it| it.get(directives::SWIFT_ERROR).is_some())
    };
    let slots = parameters.chain(function.entry().ops().filter(is_slot).map(Op::result));
    let moves_reference = |op: &Op<'c>| {
        matches!(op.kind(), Kind::Load | Kind::Store)
            && op.operands().chain(op.results()).any(|it| function.strategy.is_reference(it.ty()))
    };
    let access = slots.flat_map(Value::uses).map(|(user, _)| user).find(moves_reference);
    access.map_or(Ok(()), |access| {
        let message = "a swifterror slot cannot hold a reference, since it cannot be a root";
        let help = "remove swifterror from the slot and from the parameters that take it";
        Err(Diagnostic::error(access.location(), message, help))
    })
}
