//! Calls whose result buffer is inside an object.
//!
//! The callee knows its `sret` argument only as an address, and the object may move before the
//! result is written. So the callee gets a buffer in the frame, which is then copied to the object.

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Attribute, Builder, Op, Type},
};

use crate::{
    diagnostic::Outcome,
    edit::into_statepoint,
    model::{
        Build, Collects, Function, HeapAddress, Meaning, Program, arguments_of, attr, size_of_type,
    },
};

/// Sees to `call`, and returns the op that then stands for it.
pub fn redirect<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    call: Op<'c>,
) -> Outcome<'c, Op<'c>> {
    let Some((position, ty)) = buffer_of(program, call) else { return Ok(call) };
    let argument = arguments_of(call).get(position).copied();
    let address = argument.and_then(|argument| HeapAddress::of(&function.strategy, argument));
    let address = address.filter(|_| program.collects(function, call) == Collects::Pending);
    let Some((address, bytes)) = address.and_then(|it| Some((it, size_of_type(function, ty)?)))
    else {
        return Ok(call);
    };
    let statepoint = into_statepoint(program, call)?;
    let slot = function.prologue().stack_slot(ty);
    // The callee need not write all of it.
    let before = Builder::before(statepoint.op());
    before.copy(slot, address.as_reference(before), bytes);
    let at = statepoint.positions(Segment::Arguments).start + position;
    statepoint.op().set_operand(at, slot);
    let first =
        statepoint.op().successors().next().map_or(statepoint.op().next(), |it| it.ops().next());
    let mut following = std::iter::successors(first, |op| op.next());
    let after = Builder::before(following.find(|op| !op.row().leads).expect("a block ends"));
    after.copy(address.as_reference(after), slot, bytes);
    address.erase_if_unused();
    Ok(statepoint.op())
}

/// Which argument is the buffer, and the type of the result.
fn buffer_of<'c>(program: &Program<'c>, call: Op<'c>) -> Option<(usize, Type<'c>)> {
    let own = match Statepoint::of(call) {
        Some(statepoint) => statepoint.call_attribute(attr::ARG_ATTRS),
        None => call.attribute(attr::ARG_ATTRS),
    };
    let declared = || program.callee(call)?.attribute(attr::ARG_ATTRS);
    let find = |list: Attribute<'c>| {
        list.elements().enumerate().find_map(|(at, it)| Some((at, it.get(attr::SRET)?.as_type()?)))
    };
    own.and_then(find).or_else(|| find(declared()?))
}
