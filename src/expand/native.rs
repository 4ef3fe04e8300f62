//! Native calls: those during which the thread holds up no collection.
//!
//! A front end asks for one with `gc.native`, or with LLVM's GC transition. Here each becomes a
//! statepoint that has both, and whose transition operands include the bases of its arguments. The
//! lowering pins those for the length of the call.

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Builder, Op, Type},
};

use crate::{
    diagnostic::{Diagnostic, Outcome},
    edit::into_statepoint,
    model::{
        Build, Function, Hook, Meaning, Program, TRANSITION, attr, body_of, bundle,
        is_declared_leaf, is_native,
    },
};

/// Brings those of the function's `calls` that are native into that form.
pub fn prepare<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    calls: &[Op<'c>],
) -> Outcome<'c> {
    check_callback(function)?;
    for op in calls.iter().copied().filter(|&op| is_wanted(program, function, op)) {
        if is_declared_leaf(op) {
            let message = "objects move during a native call, so it cannot be a leaf";
            return Err(Diagnostic::error(op.location(), message, "leave out one of the two"));
        }
        pin_arguments(function, into_statepoint(program, op)?)?;
    }
    Ok(())
}

fn check_callback<'c>(function: &Function<'c>) -> Outcome<'c> {
    let (parameters, results) = match function.op.attribute(attr::CALLBACK) {
        Some(_) => function.op.signature().unwrap_or_default(),
        None => return Ok(()),
    };
    if parameters.into_iter().chain(results).any(|ty| function.strategy.holds_reference(ty)) {
        let message = "a callback cannot take or return a reference, which its caller cannot hold";
        return Err(Diagnostic::error(function.op.location(), message, "pass a handle"));
    }
    Ok(())
}

fn is_wanted<'c>(program: &Program<'c>, function: &Function<'c>, op: Op<'c>) -> bool {
    let (statepoint, callee) = (Statepoint::of(op), program.callee(op));
    let is_marked = op.has(attr::NATIVE)
        || callee.is_some_and(|callee| callee.has(attr::NATIVE))
        || statepoint.and_then(|it| it.call_attribute(attr::NATIVE)).is_some();
    let is_transition = || match statepoint {
        Some(statepoint) => statepoint.is_transition(),
        None => bundle(op, TRANSITION).is_some() && !is_declared_leaf(op),
    };
    // Another runtime has its own idea of a transition, and code of this module is not native.
    let is_ours = || {
        function.strategy.is_bundled(Hook::Poll)
            && callee.is_none_or(|callee| body_of(callee).is_none())
            && statepoint.is_none_or(|it| it.patch_bytes().unwrap_or(0) == 0)
    };
    !statepoint.is_some_and(is_native) && (is_marked || (is_ours() && is_transition()))
}

fn pin_arguments<'c>(function: &Function<'c>, old: Statepoint<'c>) -> Outcome<'c> {
    let (op, context) = (old.op(), old.op().context());
    let refuse = |message, help| Err(Diagnostic::error(op.location(), message, help));
    let holds = |ty: Type<'c>| function.strategy.holds_reference(ty);
    if old.result_types().any(holds) {
        let help = "return a handle, or make it an ordinary call";
        return refuse("a native call cannot return a reference, which could move meanwhile", help);
    }
    let mut references = Vec::from_iter(old.operands(Segment::Arguments));
    references.retain(|argument| holds(argument.ty()));
    if !references.iter().all(|reference| reference.ty().is_gc_operand()) {
        let help = "pass each reference as an argument of its own";
        return refuse("a native call cannot pin a reference inside another value", help);
    } else if !references.is_empty() && !old.is_pending() {
        let help = "leave the statepoint pending, and let --gc-rewrite finish it";
        return refuse("a finished statepoint cannot pin the arguments of its native call", help);
    }

    let bases =
        Vec::from_iter(references.iter().map(|&pointer| Builder::before(op).base_of(pointer)));
    let new = match bases.is_empty() {
        true => old,
        false => old.rebuild(|call| call.transition.get_or_insert_default().extend(bases)),
    };
    new.set_call_attribute(attr::NATIVE, context.unit());
    new.set_numbers([None, None, Some(new.flags().unwrap_or(0) | Statepoint::TRANSITION)]);
    Ok(())
}
