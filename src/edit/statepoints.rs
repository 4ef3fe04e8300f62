//! Turns a call into a statepoint whose relocations are pending.

use gc_mlir_dialects::{
    gc::{PendingCall, Statepoint},
    ir::{Builder, Callee, Op, Value},
};

use super::isolate_successors;
use crate::model::directives::Directives;
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Build, DEOPT, Kind, Meaning, Program, TRANSITION, bundles, call_parts, is_invoke, state_of,
    },
};

/// Replaces `op`, a call or an invoke that is a safepoint, unless it is a statepoint already.
pub fn into_statepoint<'c>(program: &Program<'c>, op: Op<'c>) -> Outcome<'c, Statepoint<'c>> {
    if op.kind() == Kind::Statepoint {
        return Ok(Statepoint::of(op).expect("its kind says so"));
    }
    let refuse = |what: &str, help| {
        let message = format!("{} cannot be a statepoint: it {what}", op.name());
        Diagnostic::error(op.location(), message, help)
    };
    let lower_first = "turn it into a plain call first, or mark it gc.leaf if it never collects";
    let is_invoke = is_invoke(op);
    if is_invoke {
        let exception = op.successor(1).ops().next().expect("it is verified").result();
        // A token cannot go through a block argument, and may have relocates of its own.
        let mut users = exception.uses().map(|(user, _)| user);
        let can_stay =
            |user: Op| user.kind() == Kind::Resume && op.successor(1).has_one_predecessor();
        if exception.ty().is_llvm_token() && !users.all(can_stay) {
            let help = "give it a landing pad of its own";
            return Err(refuse("unwinds to a pad whose token is in use", help));
        }
        isolate_successors(op);
    } else if op.has_regions() || op.successors().len() > 0 {
        return Err(refuse("has regions or successors", lower_first));
    }
    let call = call_parts(op).ok_or_else(|| refuse("has no callee", lower_first))?;
    let declaration = match call.callee {
        Callee::Direct(symbol) if symbol.as_bytes().is_none() => {
            let help = "declare the callee in the caller's module";
            return Err(refuse("calls a function of another symbol table", help));
        }
        Callee::Direct(symbol) => program.symbol(symbol),
        Callee::Indirect(_) => None,
    };
    let directives = Directives::of(op, declaration)?;

    let mut operands_taken =
        call.arguments.len() + usize::from(matches!(call.callee, Callee::Indirect(_)));
    let (mut deopt, mut transition) = (None, None);
    for (tag, operands) in bundles(op) {
        operands_taken += operands.len();
        let slot = match tag {
            DEOPT => &mut deopt,
            TRANSITION => &mut transition,
            _ => {
                let help = "a statepoint carries only \"deopt\" and \"gc-transition\"";
                return Err(refuse(&format!("has the operand bundle \"{tag}\""), help));
            }
        };
        slot.get_or_insert_with(Vec::new).extend(operands);
    }
    if let Some(state) = state_of(op) {
        operands_taken += 1;
        deopt = Some(state.operands().collect());
    }
    if operands_taken != op.operand_count() {
        return Err(refuse("has operands that are not arguments", lower_first));
    }

    let pending = PendingCall {
        callee: call.callee,
        arguments: op.operands_at(call.arguments).collect(),
        results: op.results().map(Value::ty).collect(),
        deopt,
        transition,
        attributes: program.calls.kept_attributes(op),
    };
    let to = is_invoke.then(|| [0, 1].map(|edge| op.successor(edge)));
    let statepoint = Builder::before(op).pending_statepoint(&pending, to);
    if let Some(old) = to.and_then(|[_, unwind]| unwind.ops().next()) {
        old.replace_with(Builder::before(old).landing_pad(statepoint, old).exception());
    }
    directives.apply_to(statepoint);
    if op.results().any(Value::is_used) {
        let way = statepoint.on_return();
        op.replace_with(way.builder().results_of(way.token(), &pending.results).results());
    } else {
        op.erase();
    }
    Ok(statepoint)
}
