//! Inlines the callee of an invoke. Each call in the copy becomes an invoke with the same handler.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Builder, Op, Value},
};

use crate::{
    diagnostic::Outcome,
    edit::into_statepoint,
    model::{Build, Kind, Meaning, Program, attr},
};

fn may_throw<'c>(program: &Program<'c>, call: Op<'c>) -> bool {
    call.kind().calls() && !program.callee(call).is_some_and(|callee| callee.has(attr::NO_UNWIND))
}

/// Whether an exception that comes out of `op`, in `function`, can be given a handler there. One that
/// an allocation or a `gc.throw` throws leaves its function.
pub fn can_be_handled<'c>(program: &Program<'c>, function: Op<'c>, op: Op<'c>) -> bool {
    match op.kind() {
        Kind::Alloc | Kind::Throw | Kind::Poll | Kind::Resume | Kind::Assembly => false,
        _ if may_throw(program, op) => {
            program.calls.needs_marking(op)
                && op.successors().len() == 0
                && op.block().parent() == function
        }
        _ => !op.row().collects,
    }
}

/// Replaces `invoke`, in front of which `copy` has been inlined, and has given this `result`.
pub fn finish<'c>(
    program: &Program<'c>,
    invoke: Statepoint<'c>,
    copy: Vec<Op<'c>>,
    result: Option<Value<'c>>,
) -> Outcome<'c> {
    let (op, pad) = (invoke.op(), invoke.landing_pad().expect("it is an invoke"));
    let (unwind, handler) =
        (pad.op().block(), pad.op().next().expect("it has a terminator").split_block());
    if let Some(exception) = pad.exception() {
        exception.replace_with(handler.add_argument(exception.ty(), exception.location()));
    }
    Vec::from_iter(invoke.on_return().projections())
        .into_iter()
        .for_each(|it| it.replace_with(result));
    for call in copy.into_iter().rev() {
        let statepoint = into_statepoint(program, call)?;
        let normal = statepoint.op().next().expect("it has a terminator").split_block();
        let own = statepoint.op().block().insert_block_after();
        let builder = Builder::at_end(own, pad.op().location());
        let landing = builder.clone_op(pad.op());
        landing.set_operand(0, statepoint.rebuild_to(Some([normal, own]), |_| {}).op().result());
        builder.jump(handler, &Vec::from_iter(landing.results().skip(1)));
    }
    Builder::before(op).jump(op.successor(0), &[]);
    Op::erase_all(&[pad.op(), op]);
    unwind.erase();
    Ok(())
}

/// Those of `ops` that [`finish`] is to be given.
pub fn throwing_calls<'c>(program: &Program<'c>, ops: &[Op<'c>]) -> Vec<Op<'c>> {
    ops.iter().copied().filter(|&op| may_throw(program, op)).collect()
}
