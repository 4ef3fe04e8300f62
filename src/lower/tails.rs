//! Guaranteed tail calls.
//!
//! Under `tailcc` and `swifttailcc` the callee pops its arguments, so a tail call with more or fewer
//! of them moves the return address. The unwind table of the last callee then gives a wrong stack
//! pointer for the first caller, whose frame must not depend on it.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Builder, Op, Value},
};

use super::statepoint::Conventions;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Build, Dialect, Kind, Meaning, Program, arguments_of, attr, body_of, directives,
        functions_in, target,
    },
};

/// Gives each direct call of a `func.func` the convention that is written on that, and each tail
/// call through a value that of its caller.
pub fn spread_conventions(program: &Program) {
    let is_bare = |function: &Op| function.dialect() == Dialect::Core;
    if !functions_in(program.module).filter(is_bare).any(|it| it.has(attr::CCONV)) {
        return;
    }
    for function in functions_in(program.module) {
        for call in function.descendants().filter(|op| op.kind().calls()) {
            let model = program.callee(call).or(call.has(attr::TAIL).then_some(function));
            let Some(convention) = model.filter(is_bare).and_then(|it| it.attribute(attr::CCONV))
            else {
                continue;
            };
            match Statepoint::of(call) {
                Some(statepoint) => statepoint.set_call_attribute(attr::CCONV, convention),
                None => call.set_attribute(attr::CCONV, convention),
            }
        }
    }
}

/// Says what `gc.tail` means in LLVM's words, or refuses it if LLVM would not make it a jump.
fn spell_out<'c>(
    program: &Program<'c>,
    conventions: &Conventions<'c>,
    call: Op<'c>,
) -> Outcome<'c> {
    let (function, exit) = (call.block().parent(), call.block().terminator().expect("it returns"));
    let (parameters, results) = function.signature().unwrap_or_default();
    let arguments = Vec::from_iter(arguments_of(call).into_iter().map(Value::ty));
    let (convention, is_free) =
        (call.inherent(attr::CCONV), program.calls.has_tail_convention(call));
    let is_alike = !is_free && arguments == parameters;
    let refuse = |problem: &str, help| {
        Err(Diagnostic::error(
            call.location(),
            format!("this cannot be a tail call: {problem}"),
            help,
        ))
    };
    if convention != function.inherent(attr::CCONV) {
        return refuse("its callee has another calling convention", "give both the same `CConv`");
    } else if results.first().is_some_and(|&ty| conventions.is_in_memory(ty, convention)) {
        return refuse("its results do not fit in registers", "return them in an object");
    } else if !is_free && !is_alike && !target::can_jump_plainly(function, &arguments) {
        let help = "give both functions the attribute `CConv = #llvm.cconv<tailcc>`";
        return refuse("it has arguments on the stack, or a frame that is realigned", help);
    }
    // The conversion takes several results apart, and puts them together again.
    call.results().for_each(|result| exit.set_operand(0, result));
    let between = std::iter::successors(call.next(), |op| op.next()).take_while(|&op| op != exit);
    Op::erase_all(&Vec::from_iter(between));
    program.calls.mark_tail(call, is_alike);
    call.remove_attribute(attr::TAIL);
    Ok(())
}

/// Sees to every function of a lowered module, since the walk of a stack crosses unmanaged ones too.
pub fn lower<'c>(program: &Program<'c>, conventions: &Conventions<'c>) -> Outcome<'c> {
    let functions = Vec::from_iter(functions_in(program.module).filter(|&f| body_of(f).is_some()));
    let is_walked_by_us = program.uses_bundled_runtime();
    let outcomes = program.module.context().map_in_parallel(&functions, |&function| {
        let mut calls = Vec::from_iter(function.children().filter(|op| op.kind() == Kind::Call));
        let marked = Vec::from_iter(calls.iter().filter(|call| call.has(attr::TAIL)));
        marked.iter().try_for_each(|&&call| spell_out(program, conventions, call))?;
        if !marked.is_empty() {
            allow_guaranteed_jumps(program, function);
        }
        let mut jumps = calls.iter().filter(|&&call| program.calls.is_guaranteed_tail(call));
        jumps.try_for_each(|&jump| check_arguments(function, jump))?;
        calls.retain(|&call| program.calls.has_tail_convention(call));
        for &call in &calls {
            // LLVM 22 drops the stack arguments of `musttail` here. `tail` promises as much.
            if program.calls.weaken_must_tail(call) {
                allow_guaranteed_jumps(program, function);
            }
        }
        let may_jump = !directives::forbids_tail_calls(function);
        let (jumps, returning): (Vec<_>, Vec<_>) =
            calls.into_iter().partition(|&call| may_jump && program.calls.is_guaranteed_tail(call));
        if is_walked_by_us { shape_frame(function, &jumps, &returning) } else { Ok(()) }
    });
    outcomes.into_iter().collect()
}

/// Moves a function's ban on tail calls to those of its calls that are not marked as such.
fn allow_guaranteed_jumps<'c>(program: &Program<'c>, function: Op<'c>) {
    if directives::forbids_tail_calls(function) {
        let calls = function.children().filter(|op| op.kind() == Kind::Call);
        let unmarked = calls.filter(|&call| !program.calls.has_tail_mark(call));
        unmarked.for_each(|call| program.calls.forbid_tail(call));
        directives::allow_tail_calls(function);
    }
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
