//! Native calls: those during which the thread holds up no collection.
//!
//! A front end asks for one with `gc.native`, or with LLVM's GC transition. Here each becomes a
//! statepoint that has both, and whose transition operands include the bases of its arguments. The
//! lowering pins those for the length of the call.

use gc_mlir_dialects::{
    gc::{PendingCall, Segment, Statepoint},
    ir::{Attribute, Builder, Op, Type, Value},
};

use crate::{
    diagnostic::{Diagnostic, Outcome},
    place::calls,
    program::{
        Function, Program, body_of, direct_callee, leaves,
        strategy::{Hook, Provider},
    },
};

/// Marks a call, or a function whose calls are native calls.
pub const NATIVE: &str = "gc.native";
/// Marks a function that native code may call from any thread, in any state.
pub const CALLBACK: &str = "gc.callback";
/// The flag of a statepoint that marks a transition.
const TRANSITION: i64 = 1;

/// Whether a statepoint is a native call that has been through [`prepare`].
pub fn is_native(statepoint: Statepoint) -> bool {
    statepoint.flags().is_some_and(|flags| flags & TRANSITION != 0)
        && statepoint.call_attributes().is_some_and(|kept| kept.get(NATIVE).is_some())
}

/// Brings those of the function's `calls` that are native into that form.
pub fn prepare<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    calls: Vec<Op<'c>>,
) -> Outcome<'c> {
    check_callback(function)?;
    for op in calls.into_iter().filter(|&op| is_wanted(program, function, op)) {
        if leaves::is_declared_leaf(op) {
            let message = "objects move during a native call, so it cannot be a leaf";
            return Err(Diagnostic::error(op.location(), message, "leave out one of the two"));
        }
        let marked = if op.traits().call { calls::mark(program, op)? } else { op };
        pin_arguments(function, Statepoint::of(marked).expect("it is marked"))?;
    }
    Ok(())
}

fn check_callback<'c>(function: &Function<'c>) -> Outcome<'c> {
    let (parameters, results) = match function.op.attribute(CALLBACK) {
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
    let statepoint = Statepoint::of(op);
    let callee = direct_callee(op).and_then(|symbol| program.symbol(symbol));
    let is_marked = op.attribute(NATIVE).is_some()
        || callee.is_some_and(|callee| callee.attribute(NATIVE).is_some())
        || statepoint.and_then(|it| it.call_attributes()?.get(NATIVE)).is_some();
    let is_transition = || match statepoint {
        Some(statepoint) => {
            statepoint.flags().is_some_and(|flags| flags & TRANSITION != 0)
                || statepoint.operands(Segment::Transition).len() > 0
        }
        None => {
            let mut tags = op.inherent("op_bundle_tags").into_iter().flat_map(Attribute::elements);
            tags.any(|tag| tag.as_str() == Some("gc-transition")) && !leaves::is_declared_leaf(op)
        }
    };
    // Another runtime has its own idea of a transition, and code of this module is not native.
    let is_ours = || {
        function.strategy.hook(Hook::Poll) == Some(Provider::Bundled)
            && callee.is_none_or(|callee| body_of(callee).is_none())
            && statepoint.is_none_or(|it| it.patch_bytes().unwrap_or(0) == 0)
    };
    !statepoint.is_some_and(is_native) && (is_marked || (is_transition() && is_ours()))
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

    let builder = Builder::before(op);
    let base = |&pointer: &Value<'c>| builder.value("gc.pointer_base", &[pointer], pointer.ty());
    let new = match Vec::from_iter(references.iter().map(base)) {
        bases if bases.is_empty() => old,
        bases => with_transition_operands(old, bases),
    };
    let kept = new.call_attributes().into_iter().flat_map(Attribute::entries);
    let kept = kept.filter(|(name, _)| name.as_str() != NATIVE);
    let kept = context.dictionary(kept.chain([(context.name(NATIVE), context.unit())]));
    new.op().set_attribute("call_attrs", kept);
    new.op().set_attribute("flags", context.integer(32, new.flags().unwrap_or(0) | TRANSITION));
    Ok(())
}

/// Replaces a pending statepoint with one that has more transition operands.
fn with_transition_operands<'c>(old: Statepoint<'c>, more: Vec<Value<'c>>) -> Statepoint<'c> {
    let [arguments, deopt, transition] = [Segment::Arguments, Segment::Deopt, Segment::Transition]
        .map(|segment| Vec::from_iter(old.operands(segment)));
    let call = PendingCall {
        callee: old.callee(),
        arguments: &arguments,
        results: &Vec::from_iter(old.result_types()),
        deopt: old.has_deopt().then_some(&deopt),
        transition: Some(&[transition, more].concat()),
        attributes: old.call_attributes(),
    };
    let builder = Builder::before(old.op());
    let new = match Vec::from_iter(old.op().successors())[..] {
        [normal, unwind] => builder.pending_invoke(&call, [normal, unwind]),
        _ => builder.pending_statepoint(&call),
    };
    for name in ["id", "patch_bytes", "flags"] {
        old.op().inherent(name).into_iter().for_each(|value| new.op().set_attribute(name, value));
    }
    old.op().replace_with([new.op().result()]);
    new
}
