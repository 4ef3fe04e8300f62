//! Guaranteed tail calls.
//!
//! Under `tailcc` and `swifttailcc` the callee pops its arguments, so a tail call with more or fewer
//! of them moves the return address. The unwind table of the last callee then gives a wrong stack
//! pointer for the first caller, whose frame must not depend on it.

use gc_mlir_dialects::ir::{Builder, Op};

use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Build, Kind, Meaning, Program, arguments_of, attr, body_of, directives, functions_in,
        target,
    },
};

/// Sees to every function of a lowered module, since the walk of a stack crosses unmanaged ones too.
pub fn lower<'c>(program: &Program<'c>) -> Outcome<'c> {
    let functions = Vec::from_iter(functions_in(program.module).filter(|&f| body_of(f).is_some()));
    let is_walked_by_us = program.uses_bundled_runtime();
    let outcomes = program.module.context().map_in_parallel(&functions, |&function| {
        let mut calls = Vec::from_iter(function.children().filter(|op| op.kind() == Kind::Call));
        let mut jumps = calls.iter().filter(|&&call| program.calls.is_guaranteed_tail(call));
        jumps.try_for_each(|&jump| check_arguments(function, jump))?;
        calls.retain(|&call| program.calls.has_tail_convention(call));
        for &call in &calls {
            // LLVM 22 drops the stack arguments of `musttail` here. `tail` promises as much.
            if program.calls.weaken_must_tail(call) {
                directives::allow_tail_calls(function);
            }
        }
        let may_jump = !directives::forbids_tail_calls(function);
        let (jumps, returning): (Vec<_>, Vec<_>) =
            calls.into_iter().partition(|&call| may_jump && program.calls.is_guaranteed_tail(call));
        if is_walked_by_us { shape_frame(function, &jumps, &returning) } else { Ok(()) }
    });
    outcomes.into_iter().collect()
}

/// A function restores its registers before it jumps, even those in which it passes arguments. A
/// reference would get its old address back.
fn check_arguments<'c>(function: Op<'c>, jump: Op<'c>) -> Outcome<'c> {
    let entry = body_of(function).and_then(|body| body.entry()).expect("it has a body");
    let pairs = entry.arguments().zip(arguments_of(jump));
    let words =
        pairs.filter(|(it, _)| it.ty().address_space().or(it.ty().integer_width()).is_some());
    if words.take(target::restored_arguments(jump)).all(|(old, new)| old == new) {
        return Ok(());
    }
    let message = "under this convention a tail call can only pass on the function's own arguments \
                   as they came, and not once a collection may have moved one";
    Err(Diagnostic::error(jump.location(), message, "use tailcc, or remove musttail"))
}

fn shape_frame<'c>(function: Op<'c>, jumps: &[Op<'c>], returning: &[Op<'c>]) -> Outcome<'c> {
    // Such a context is saved beside a frame pointer. LLVM then misplaces the slots that it counts
    // from the stack pointer, and miscompiles a tail call if the frame's size is not known.
    let is_context = |it| directives::of_parameter(it).any(|name| name == directives::SWIFT_ASYNC);
    match (function.list(attr::ARG_ATTRS).any(is_context), jumps, returning) {
        (false, _, []) => {}
        (false, ..) | (true, [], _) => avoid_stack_pointer(function),
        (true, _, []) => function.remove_attribute(attr::FRAME_POINTER),
        (true, [jump, ..], [call, ..]) => {
            let message = "the frame of a function with a swiftasync parameter and a tail call \
                           cannot be found during another call under that convention";
            let help = "make this call in a function of its own, which has no such parameter";
            let error = Diagnostic::error(call.location(), message, help);
            return Err(error.with_note(jump.location(), "this is the tail call"));
        }
    }
    Ok(())
}

/// A frame whose size is not known is found, with all its slots, from other registers.
fn avoid_stack_pointer(function: Op) {
    let entry = body_of(function).and_then(|body| body.entry()).expect("it has a body");
    let builder = Builder::at_start(entry, function.location());
    let nothing = builder.opaque_copy(builder.constant(64, 0));
    builder.opaque_use(builder.stack_array(function.context().integer_type(8), nothing));
}
