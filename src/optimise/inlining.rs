//! Inlines small managed functions, callees first.
//!
//! It takes only code whose meaning is plainly the same in the caller. Upstream's inliner has no
//! size limit by default, drops deopt state, and moves managed code into unmanaged callers.

use cranelift_entity::EntityRef;
use gc_mlir_dialects::ir::{Attribute, Block, Builder, Op};
use hashbrown::HashMap;

use crate::{
    analysis::{DepthFirst, Graph, Node},
    expand::{hooks::Template, inline},
    program::{Function, Program, Role, STRATEGY, body_of, direct_callee, resumptions::Resumption},
};

/// In ops, without constants.
const LARGEST_CALLEE: usize = 32;
/// No function grows by more ops than this.
const MOST_GROWTH: usize = 2_000;

const MOST_UNROLLED_CALLS: usize = 2;

/// The attributes that a callee must share with its caller, if it has them.
const SHARED: [&str; 4] = ["passthrough", "target_cpu", "target_features", "tune_cpu"];

pub fn run(program: &Program) {
    let takes_part = |function: &&Function| {
        let strategy = &function.strategy;
        function.role == Role::Ordinary
            && !strategy.follows_llvm
            && !strategy.deopt_on_polls
            && is_unremarkable(function.op)
    };
    let functions = Vec::from_iter(program.functions.iter().filter(takes_part));
    let symbols = functions.iter().enumerate().filter_map(|(at, f)| Some((f.op.symbol()?, at)));
    let indices: HashMap<Attribute, usize> = symbols.collect();
    let calls = program.module.context().map_in_parallel(&functions, |function| {
        let calls = function.op.descendants().filter(|&op| is_plain_call(program, op));
        Vec::from_iter(calls.filter_map(|call| Some((call, *indices.get(&direct_callee(call)?)?))))
    });

    // The root leads to every function.
    let node = |index: usize| Node::new(index + 1);
    let edges = calls.iter().enumerate().flat_map(|(caller, calls)| {
        [(Node::ROOT, node(caller))]
            .into_iter()
            .chain(calls.iter().map(move |c| (node(caller), node(c.1))))
    });
    let order = DepthFirst::new(&Graph::new(functions.len() + 1, edges.collect())).postorder;
    // A function gets a size once it is final, so no copying goes on without end.
    let mut sizes: Vec<Option<usize>> = vec![None; functions.len()];
    for index in order.into_iter().filter_map(|node| node.index().checked_sub(1)) {
        let (caller, mut growth) = (functions[index], 0);
        for &(call, callee) in calls[index].iter().rev() {
            if let Some(size) = sizes[callee].filter(|size| growth + size <= MOST_GROWTH)
                && fits(functions[callee], caller, call)
            {
                copy_into(caller, functions[callee].op, call);
                growth += size;
            }
        }
        let own_calls = calls[index].iter().rev().filter(|call| call.1 == index);
        unroll(program, caller, &Vec::from_iter(own_calls.map(|call| call.0)));
        sizes[index] = size_if_inlinable(program, caller);
    }
}

/// Copies a small recursive function into itself, once. That halves its calls, each of which costs
/// a poll and spills, and a frame that LLVM cannot keep out of the base case.
fn unroll<'c>(program: &Program<'c>, function: &Function<'c>, calls: &[Op<'c>]) {
    if (1..=MOST_UNROLLED_CALLS).contains(&calls.len())
        && size_if_inlinable(program, function).is_some()
        && calls.iter().all(|&call| fits(function, function, call))
    {
        let original = Builder::before(function.op).clone_op(function.op);
        calls.iter().for_each(|&call| copy_into(function, original, call));
        original.erase();
    }
}

/// Whether nothing is said about a function that its code would lose, or gain, by moving.
fn is_unremarkable(function: Op) -> bool {
    let linkage = function.inherent("linkage").map(|linkage| linkage.to_string());
    // The first is how the import keeps debug information.
    !function.location().to_string().starts_with("loc(fused")
        && linkage.is_none_or(|text| {
            ["external", "internal", "private"]
                .iter()
                .any(|l| text == format!("#llvm.linkage<{l}>"))
        })
        && function.discardable_attributes().all(|(name, _)| name.as_str() == STRATEGY)
        && function.inherent("optimize_none").is_none()
}

fn is_plain_call<'c>(program: &Program<'c>, op: Op<'c>) -> bool {
    (op.is("func.call") || op.is("llvm.call"))
        && op.inherent("no_inline").is_none()
        && op.inherent("op_bundle_tags").is_none_or(|tags| tags.elements().len() == 0)
        && op.inherent("var_callee_type").is_none()
        && op.inherent("TailCallKind").is_none_or(|kind| program.calls.is_default(kind))
        && op.discardable_attributes().next().is_none()
}

fn size_if_inlinable<'c>(program: &Program<'c>, function: &Function<'c>) -> Option<usize> {
    let parameters = function.op.inherent("arg_attrs").into_iter().flat_map(Attribute::elements);
    let is_copied = |attributes: Attribute| attributes.get("llvm.byval").is_some();
    let stays =
        ["no_inline", "personality"].iter().any(|name| function.op.inherent(name).is_some());
    if stays || function.op.signature()?.1.len() > 1 || parameters.into_iter().any(is_copied) {
        return None;
    }
    let mut size = 0;
    for op in function.op.descendants().filter(|op| !op.traits().constant) {
        size += 1;
        if size > LARGEST_CALLEE || !can_move(program, op) {
            return None;
        }
    }
    Some(size)
}

/// Whether `op` means the same in any function.
fn can_move<'c>(program: &Program<'c>, op: Op<'c>) -> bool {
    let name = op.name().as_str().split_once('.').unwrap_or_default();
    match name {
        _ if Resumption::of(program, op, program.kinds.of(op)).is_some() => false,
        ("func" | "llvm", "call") => is_plain_call(program, op),
        ("arith" | "cf" | "func" | "index" | "math" | "scf", _) => true,
        ("gc", name) => {
            !["call", "catch", "deopt_state", "invoke", "root_slot", "spill", "statepoint"]
                .contains(&name)
                && op.inherent("has_deopt").is_none()
        }
        ("llvm", name) => {
            !["alloca", "blocktag", "call_intrinsic", "indirectbr", "inline_asm"].contains(&name)
                && !["intr.coro", "intr.dbg", "intr.stack", "intr.va"]
                    .iter()
                    .any(|p| name.starts_with(p))
                && ["alias_scopes", "noalias_scopes"].iter().all(|own| op.inherent(own).is_none())
        }
        _ => false,
    }
}

fn fits(callee: &Function, caller: &Function, call: Op) -> bool {
    let agrees = |name: &&str| {
        callee.op.inherent(name).is_none_or(|own| caller.op.inherent(name) == Some(own))
    };
    // A structured op has room for one block only.
    let has_room = call.block().parent() == caller.op || callee.body.blocks().nth(1).is_none();
    let returns =
        || callee.body.blocks().filter_map(Block::terminator).any(|op| op.traits().return_like);
    callee.strategy.name == caller.strategy.name
        && has_room
        && SHARED.iter().all(agrees)
        && returns()
}

fn copy_into<'c>(caller: &Function<'c>, callee: Op<'c>, call: Op<'c>) {
    let body = body_of(callee).expect("it is managed");
    let template = Template { body, result: call.results().next().map(|result| result.ty()) };
    let keep_locations = |copies: Vec<Op<'c>>| {
        let pairs = copies.into_iter().zip(callee.descendants());
        pairs.for_each(|(copy, original)| copy.set_location(original.location()));
    };
    let arguments = Vec::from_iter(call.operands());
    call.replace_with(inline(template, call, &arguments, caller.entry(), keep_locations));
}
