//! Turns a function's last call of itself into a jump, also where the result is only added to, or
//! combined with another operator for which order does not matter.
//!
//! LLVM does this for plain code, but cannot once the call is a statepoint.

use Kind::{
    Fetch, FrameAddress, HeapLoad, Length, Load, LoadGlobal, OtherStackSlot, StackSlot, Statepoint,
};
use gc_mlir_dialects::ir::{Block, Builder, Op, StructuredLowering, Type};

use crate::{
    diagnostic::Outcome,
    edit::flatten,
    model::{
        Build, Dialect, Function, Kind, Linkage, Meaning, Operator, Program, Role, claims,
        constant_integer, direct_callee, directives, is_simple_call, is_special_call,
    },
};

/// The identity of `op`, if it is an operator for which order does not matter.
fn identity(op: Op) -> Option<i128> {
    match op.kind() {
        Kind::Binary(Operator::Add | Operator::Or | Operator::Xor) => Some(0),
        Kind::Binary(Operator::And) => Some(-1),
        Kind::Binary(Operator::Multiply) => Some(1),
        _ => None,
    }
}

/// Whether `op` only computes, for any operands. That MLIR calls it pure is not enough: it says so
/// of some divisions.
fn cannot_trap(op: Op) -> bool {
    use Kind::*;
    let is_float = |ty: Type| ty.float_width().is_some();
    op.is_pure()
        && match op.kind() {
            Binary(Operator::Divide(_) | Operator::Remainder(_)) => {
                constant_integer(op.operand(1)).is_some_and(|divisor| divisor > 0)
            }
            Binary(_) | Extend(_) | Truncate | Compare | OtherComparison | Select => true,
            Offset | Cast(_) | Lanes(_) | Insert | Extract | LayoutAddress => true,
            IsNull | Equal | Tag | Untag | IsInteger => true,
            Other => !op.has_regions() && op.results().all(|result| is_float(result.ty())),
            kind => kind.is_literal(),
        }
}

/// How many empty blocks may lie between a call and the return.
const MOST_JUMPS: usize = 16;

/// A call whose result is returned, after these ops have combined it with other values.
struct Tail<'c> {
    call: Op<'c>,
    combiners: Vec<Op<'c>>,
}

pub fn recursion_into_loop<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    lowering: &StructuredLowering<'c>,
) -> Outcome<'c> {
    let symbol = function.op.symbol();
    let is_own_call = |op: Op<'c>| op.kind() == Kind::Call && direct_callee(op) == symbol;
    let is_candidate = |&op: &Op<'c>| is_own_call(op) && is_plain(program, function, op);
    let calls = Vec::from_iter(function.op.descendants().filter(is_candidate));
    if calls.is_empty() || !can_reuse_its_frame(program, function) {
        return Ok(());
    }
    // These calls would be statepoints, which the rewrite lowers the ops around too.
    flatten(lowering, function, |op| calls.contains(&op), |_| false)?;
    // If nothing that the callee does can be seen, then neither can it be seen that a read traps first.
    let acts = |op: Op<'c>| !is_own_call(op) && (op.may_write() || op.traits().call);
    let only_reads = !function.op.descendants().any(acts);
    let reads = |op: Op| matches!(op.kind(), HeapLoad | Length | Load | LoadGlobal | Fetch);
    let may_go_first = |op: Op<'c>| cannot_trap(op) || (only_reads && reads(op));
    let mut tails = Vec::from_iter(calls.iter().filter_map(|&call| Tail::of(call, may_go_first)));
    let model = tails.iter().find_map(|tail| tail.combiners.first().copied());
    tails.retain(|tail| tail.combiners.iter().all(|op| Some(op.name()) == model.map(Op::name)));
    if !tails.is_empty() {
        jump_back(function.entry(), &tails, model);
    }
    Ok(())
}

/// Whether it is an ordinary call, under nothing but conditions.
fn is_plain<'c>(program: &Program<'c>, function: &Function<'c>, call: Op<'c>) -> bool {
    let mut around = std::iter::successors(Some(call.block().parent()), |op| {
        (*op != function.op).then(|| op.block().parent())
    });
    let runs_once =
        |op: Op| op.dialect() == Dialect::Scf && op.next().is_some() && !op.traits().loop_like;
    around.all(|op| op == function.op || runs_once(op))
        && call.results().len() <= 1
        && is_simple_call(call)
        && !program.calls.forbids_tail(call)
        && !is_special_call(call)
}

/// Nothing of an earlier call may lie in the frame, and the callee must be this very body.
fn can_reuse_its_frame<'c>(program: &Program<'c>, function: &Function<'c>) -> bool {
    let uses_frame = |op: Op<'c>| {
        matches!(op.kind(), StackSlot | OtherStackSlot | Statepoint | FrameAddress)
            || program.resumption(op).is_some()
    };
    function.role == Role::Ordinary
        && function.strategy.bounds_work()
        && !function.is_placed()
        && Linkage::of(function.op).is_exact()
        && !claims::is_about_the_frame(function.op)
        && !directives::forbids_tail_calls(function.op)
        && !function.op.descendants().any(uses_frame)
}

impl<'c> Tail<'c> {
    /// What stands behind the call in its block will run before the callee's work.
    fn of(call: Op<'c>, may_go_first: impl Fn(Op<'c>) -> bool) -> Option<Self> {
        let (mut carried, mut combiners) = (call.results().next(), Vec::new());
        let mut op = call.next()?;
        while let Some(next) = op.next() {
            if let Some(value) = carried.filter(|&value| op.operands().any(|v| v == value)) {
                let is_operator = identity(op).is_some();
                let is_only_use = value.uses().count() == 1 && value.ty().integer_width().is_some();
                (is_operator && is_only_use).then_some(())?;
                combiners.push(op);
                carried = Some(op.result());
            } else if !may_go_first(op) {
                return None;
            }
            op = next;
        }
        // The block's branch must be all that uses the outcome, since both go.
        carried.is_none_or(|value| value.uses().map(|(user, _)| user).eq([op])).then_some(())?;
        for _ in 0..MOST_JUMPS {
            if op.kind() == Kind::Return {
                return (op.operands().next() == carried).then_some(Self { call, combiners });
            }
            let target = (op.kind() == Kind::Jump).then(|| op.successor(0))?;
            if let Some(position) = op.operands().position(|value| Some(value) == carried) {
                carried = target.arguments().nth(position);
            }
            op = target.ops().next()?;
        }
        None
    }
}

/// Makes the body a loop. With a `model` of a combiner, that carries what the skipped returns would
/// combine.
fn jump_back<'c>(entry: Block<'c>, tails: &[Tail<'c>], model: Option<Op<'c>>) {
    let (function, location) = (entry.parent(), entry.parent().location());
    let header = entry.ops().next().expect("it has a terminator").split_block();
    for argument in entry.arguments() {
        argument.replace_with(header.add_argument(argument.ty(), argument.location()));
    }
    let builder = Builder::at_end(entry, location);
    let mut start = Vec::from_iter(entry.arguments());
    let pending = model.map(|model| {
        let ty = model.result().ty();
        start.push(builder.integer(model.dialect(), ty, identity(model).expect("it combines")));
        (model, header.add_argument(ty, location))
    });
    builder.jump(header, &start);

    for Tail { call, combiners } in tails {
        let (exit, mut next) = (call.block().terminator(), Vec::from_iter(call.operands()));
        let exit = exit.expect("it is verified");
        if let Some((model, mut so_far)) = pending {
            let mut carried = call.result();
            for &op in combiners {
                // New ops, since a promise not to overflow does not hold in another order.
                let other = op.operands().find(|&value| value != carried).expect("it has one use");
                so_far = Builder::before(op).like(model, &[so_far, other], so_far.ty());
                carried = op.result();
            }
            next.push(so_far);
        }
        Builder::before(exit).jump(header, &next);
        exit.erase();
        Op::erase_all(&[&combiners[..], &[*call]].concat());
    }
    let Some((model, so_far)) = pending else { return };
    for exit in function.children().filter(|op| op.kind() == Kind::Return) {
        let total = Builder::before(exit).like(model, &[so_far, exit.operand(0)], so_far.ty());
        exit.set_operand(0, total);
    }
}
