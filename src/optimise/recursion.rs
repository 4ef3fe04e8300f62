//! Turns a function's last call of itself into a jump, also where the result is only added to, or
//! combined with another operator for which order does not matter.
//!
//! LLVM does this for plain code, but cannot once the call is a statepoint.

use gc_mlir_dialects::ir::{Block, Builder, Op, StructuredLowering};

use crate::{
    diagnostic::Outcome,
    expand::structured,
    ir::jump,
    place::{Linkage, Linkages, PLACED, is_special_call},
    program::{Function, Program, Role, direct_callee, resumptions::Resumption},
};

/// Each operator with its identity.
const OPERATORS: [(&str, i64); 10] = [
    ("arith.addi", 0),
    ("arith.andi", -1),
    ("arith.muli", 1),
    ("arith.ori", 0),
    ("arith.xori", 0),
    ("llvm.add", 0),
    ("llvm.and", -1),
    ("llvm.mul", 1),
    ("llvm.or", 0),
    ("llvm.xor", 0),
];
/// How many empty blocks may lie between a call and the return.
const MOST_JUMPS: usize = 16;

/// A call whose result is returned, after these ops have combined it with other values.
struct Tail<'c> {
    call: Op<'c>,
    combiners: Vec<Op<'c>>,
}

pub fn into_loop<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    linkages: &Linkages<'c>,
    lowering: &StructuredLowering<'c>,
) -> Outcome<'c> {
    let symbol = function.op.symbol();
    let is_own_call =
        |op: Op<'c>| (op.is("func.call") || op.is("llvm.call")) && direct_callee(op) == symbol;
    let is_candidate = |&op: &Op<'c>| is_own_call(op) && is_plain(function, op);
    let calls = Vec::from_iter(function.op.descendants().filter(is_candidate));
    if calls.is_empty() || !can_reuse_its_frame(program, function, linkages) {
        return Ok(());
    }
    // These calls would be statepoints, which the rewrite lowers the ops around too.
    structured::flatten(lowering, function, |op| calls.contains(&op), |_| false)?;
    let writes = |op: Op<'c>| !is_own_call(op) && op.may_write();
    let only_reads = !function.op.descendants().any(writes);
    let may_go_first =
        |op: Op<'c>| !op.has_regions() && !op.traits().call && (only_reads || op.is_pure());
    let mut tails = Vec::from_iter(calls.iter().filter_map(|&call| Tail::of(call, may_go_first)));
    let operator = tails.iter().find_map(|tail| Some(tail.combiners.first()?.name().as_str()));
    tails.retain(|tail| tail.combiners.iter().all(|op| Some(op.name().as_str()) == operator));
    if !tails.is_empty() {
        jump_back(function.entry(), &tails, operator);
    }
    Ok(())
}

/// Whether it is an ordinary call, under nothing but conditions.
fn is_plain<'c>(function: &Function<'c>, call: Op<'c>) -> bool {
    let mut around = std::iter::successors(Some(call.block().parent()), |op| {
        (*op != function.op).then(|| op.block().parent())
    });
    let kind = call.inherent("TailCallKind").map(|kind| kind.to_string()).unwrap_or_default();
    around.all(|op| op == function.op || op.is("scf.if") || op.is("scf.index_switch"))
        && call.results().len() <= 1
        && call.inherent("var_callee_type").is_none()
        && !kind.contains("notail")
        && !is_special_call(call)
}

/// Nothing of an earlier call may lie in the frame, and the callee must be this very body.
fn can_reuse_its_frame<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    linkages: &Linkages<'c>,
) -> bool {
    const ABOUT_THE_FRAME: [&str; 4] =
        ["llvm.byval", "llvm.inalloca", "llvm.noalias", "llvm.preallocated"];
    let parameters = function.op.inherent("arg_attrs").into_iter().flat_map(|list| list.elements());
    let mut claims = parameters.flat_map(|attributes| attributes.entries());
    let uses_frame = |op: Op<'c>| {
        let intrinsic = op.inherent("intrin").and_then(|name| name.as_str()).unwrap_or_default();
        matches!(
            op.name().as_str(),
            "llvm.alloca" | "memref.alloca" | "gc.statepoint" | "gc.invoke"
        ) || intrinsic.contains("address")
            || Resumption::of(program, op, program.kinds.of(op)).is_some()
    };
    function.role == Role::Ordinary
        && !function.strategy.follows_llvm
        && !function.strategy.deopt_on_polls
        && function.op.attribute(PLACED).is_none()
        && linkages.of(function.op) != Linkage::Replaceable
        && !claims.any(|(name, _)| ABOUT_THE_FRAME.contains(&name.as_str()))
        && !function.op.descendants().any(uses_frame)
}

impl<'c> Tail<'c> {
    /// What stands behind the call in its block will run before the callee's work.
    fn of(call: Op<'c>, may_go_first: impl Fn(Op<'c>) -> bool) -> Option<Self> {
        let (mut carried, mut combiners) = (call.results().next(), Vec::new());
        let mut op = call.next()?;
        while let Some(next) = op.next() {
            if let Some(value) = carried.filter(|&value| op.operands().any(|v| v == value)) {
                let is_operator = OPERATORS.iter().any(|operator| op.is(operator.0));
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
            if op.is("func.return") || op.is("llvm.return") {
                return (op.operands().next() == carried).then_some(Self { call, combiners });
            }
            let target = (op.is("cf.br") || op.is("llvm.br")).then(|| op.successor(0))?;
            if let Some(position) = op.operands().position(|value| Some(value) == carried) {
                carried = target.arguments().nth(position);
            }
            op = target.ops().next()?;
        }
        None
    }
}

/// Makes the body a loop. With an `operator`, that carries what the skipped returns would combine.
fn jump_back<'c>(entry: Block<'c>, tails: &[Tail<'c>], operator: Option<&str>) {
    let (function, location) = (entry.parent(), entry.parent().location());
    let header = entry.ops().next().expect("it has a terminator").split_block();
    for argument in entry.arguments() {
        argument.replace_with(header.add_argument(argument.ty(), argument.location()));
    }
    let builder = Builder::at_end(entry, location);
    let mut start = Vec::from_iter(entry.arguments());
    let pending = operator.map(|name| {
        let ty = tails[0].call.result().ty();
        let identity = OPERATORS.iter().find(|entry| entry.0 == name).map_or(0, |entry| entry.1);
        let value = [("value", function.context().parse_attribute(&format!("{identity} : {ty}")))];
        let constant =
            if name.starts_with("llvm") { "llvm.mlir.constant" } else { "arith.constant" };
        start.push(builder.value_with(constant, &[], &value, ty));
        (name, header.add_argument(ty, location))
    });
    jump(builder, header, &start);

    for Tail { call, combiners } in tails {
        let (exit, mut next) = (call.block().terminator(), Vec::from_iter(call.operands()));
        let exit = exit.expect("it is verified");
        if let Some((name, mut so_far)) = pending {
            let mut carried = call.result();
            for &op in combiners {
                // New ops, since a promise not to overflow does not hold in another order.
                let other = op.operands().find(|&value| value != carried).expect("it has one use");
                so_far = Builder::before(op).value(name, &[so_far, other], so_far.ty());
                carried = op.result();
            }
            next.push(so_far);
        }
        jump(Builder::before(exit), header, &next);
        exit.erase();
        Op::erase_all(&[&combiners[..], &[*call]].concat());
    }
    let returns = function.children().filter(|op| op.is("func.return") || op.is("llvm.return"));
    let Some((name, so_far)) = pending else { return };
    for exit in returns {
        exit.set_operand(
            0,
            Builder::before(exit).value(name, &[so_far, exit.operand(0)], so_far.ty()),
        );
    }
}
