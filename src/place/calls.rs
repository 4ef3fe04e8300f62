//! Turns a call into a statepoint whose relocations are pending.

use gc_mlir_dialects::{
    gc::{PendingCall, Statepoint},
    ir::{Attribute, Builder, Call, Callee, NewOp, Op, Type, Value},
};
use smallvec::SmallVec;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    ir::{bundles, isolate_successors},
    program::{
        Program,
        directives::{self, Directives, PASSTHROUGH},
        leaves::{COLLECTION_BREAKS, passthrough_key},
    },
};

/// The inherent attributes that a call keeps. The others are bookkeeping, or are claims about
/// memory, which do not hold for a call that collects.
const KEPT: [&str; 10] = [
    "CConv",
    "TailCallKind",
    "arg_attrs",
    "branch_weights",
    "convergent",
    "fastmathFlags",
    "no_inline",
    "no_unwind",
    "res_attrs",
    "var_callee_type",
];

type Values<'c> = SmallVec<[Value<'c>; 8]>;

/// Replaces `op`, a call or an invoke that is a safepoint, and returns the statepoint.
pub fn mark<'c>(program: &Program<'c>, op: Op<'c>) -> Outcome<'c, Op<'c>> {
    let refuse = |what: &str, help| {
        let message = format!("{} cannot be a statepoint: it {what}", op.name());
        Diagnostic::error(op.location(), message, help)
    };
    let lower_first = "turn it into a plain call first, or mark it gc.leaf if it never collects";
    let is_invoke = op.is("llvm.invoke");
    if is_invoke {
        let exception = op.successor(1).ops().next().expect("it is verified").result();
        // A token cannot go through a block argument, and may have relocates of its own.
        let mut users = exception.uses().map(|(user, _)| user);
        let can_stay = |user: Op| user.is("llvm.resume") && op.successor(1).has_one_predecessor();
        if exception.ty().is_llvm_token() && !users.all(can_stay) {
            let help = "give it a landing pad of its own";
            return Err(refuse("unwinds to a pad whose token is in use", help));
        }
        isolate_successors(op);
    } else if op.has_regions() || op.successors().len() > 0 {
        return Err(refuse("has regions or successors", lower_first));
    }
    let call = op.as_call().or_else(|| intrinsic_call(op));
    let call = call.ok_or_else(|| refuse("has no callee", lower_first))?;
    let declaration = match call.callee {
        Callee::Direct(symbol) if symbol.as_bytes().is_none() => {
            let help = "declare the callee in the caller's module";
            return Err(refuse("calls a function of another symbol table", help));
        }
        Callee::Direct(symbol) => program.symbol(symbol),
        Callee::Indirect(_) => None,
    };
    let directives = Directives::of(op, declaration)?;

    let mut operands_taken = call.arguments.len() + usize::from(is_indirect(call.callee));
    let (mut deopt, mut transition) = (None, None);
    for (tag, operands) in bundles(op) {
        operands_taken += operands.len();
        let slot = match tag {
            "deopt" => &mut deopt,
            "gc-transition" => &mut transition,
            _ => {
                let help = "a statepoint carries only \"deopt\" and \"gc-transition\"";
                return Err(refuse(&format!("has the operand bundle \"{tag}\""), help));
            }
        };
        slot.get_or_insert_with(Values::new).extend(operands);
    }
    let state = op.is("gc.call").then(|| op.operand(0).defining_op()).flatten();
    if let Some(state) = state {
        operands_taken += 1;
        deopt = Some(state.operands().collect());
    }
    if operands_taken != op.operand_count() {
        return Err(refuse("has operands that are not arguments", lower_first));
    }

    let results: SmallVec<[Type; 2]> = op.results().map(Value::ty).collect();
    let pending = PendingCall {
        callee: call.callee,
        arguments: &op.operands_at(call.arguments).collect::<Values>(),
        results: &results,
        deopt: deopt.as_deref(),
        transition: transition.as_deref(),
        attributes: kept_attributes(program, op),
    };
    let statepoint = match is_invoke {
        true => pending_invoke(op, &pending),
        false => Builder::before(op).pending_statepoint(&pending),
    };
    directives.apply_to(statepoint);
    if op.results().any(Value::is_used) {
        let projection = statepoint.on_return().builder().create(NewOp {
            operands: &[statepoint.op().result()],
            results: &results,
            ..NewOp::named("gc.result")
        });
        op.replace_with(projection.results());
    } else {
        op.erase();
    }
    Ok(statepoint.op())
}

/// Inserts what stands for `invoke`, which has its own successors, and replaces its landing pad.
fn pending_invoke<'c>(invoke: Op<'c>, call: &PendingCall<'_, 'c>) -> Statepoint<'c> {
    let [normal, unwind] = [0, 1].map(|edge| invoke.successor(edge));
    let statepoint = Builder::before(invoke).pending_invoke(call, [normal, unwind]);
    let old = unwind.ops().next().expect("it is verified");
    old.replace_with(Builder::before(old).landing_pad(statepoint, old).exception());
    statepoint
}

/// The parts of an `llvm.call_intrinsic`, whose callee need not be declared.
fn intrinsic_call(op: Op<'_>) -> Option<Call<'_>> {
    let callee = Callee::Direct(op.context().symbol(op.inherent("intrin")?.as_bytes()?));
    let count = op.inherent("operandSegmentSizes")?.i32_elements().next()?;
    Some(Call { callee, arguments: 0..count as usize })
}

/// Gives a `gc.call` that is no safepoint a state of its own, so that the values are used there.
pub fn bundle_state_at(call: Op) {
    if let Some(state) = call.operand(0).defining_op().filter(|state| state.next() != Some(call)) {
        call.set_operand(0, Builder::before(call).clone_op(state).result());
    }
}

/// Whether a call of the LLVM dialect has deopt state.
pub fn has_deopt_bundle(call: Op) -> bool {
    bundles(call).iter().any(|bundle| bundle.0 == "deopt")
}

pub fn has_bundles(call: Op) -> bool {
    !bundles(call).is_empty()
}

fn is_indirect(callee: Callee) -> bool {
    matches!(callee, Callee::Indirect(_))
}

fn kept_attributes<'c>(program: &Program<'c>, op: Op<'c>) -> Option<Attribute<'c>> {
    let context = op.context();
    let inherent = KEPT.into_iter().filter_map(|name| {
        let value = op.inherent(name)?;
        (!program.calls.is_default(value)).then(|| (context.name(name), value))
    });
    let others = op.discardable_attributes().filter_map(|(name, value)| {
        if name.as_str() != PASSTHROUGH {
            return Some((name, value));
        }
        let stays = |&entry: &Attribute| {
            !directives::is_absorbed(entry)
                && !passthrough_key(entry).is_some_and(|key| COLLECTION_BREAKS.contains(&key))
        };
        let entries: Vec<Attribute> = value.elements().filter(stays).collect();
        (!entries.is_empty()).then(|| (name, context.array(&entries)))
    });
    let kept: SmallVec<[_; 8]> = inherent.chain(others).collect();
    (!kept.is_empty()).then(|| context.dictionary(kept))
}
