//! Gives an `llvm.invoke` successors of its own, where code for one of its edges can go.

use gc_mlir_dialects::ir::{Block, Builder, Op, Value};
use hashbrown::HashMap;

use crate::model::{Build, Kind, Meaning, forwarded};

const NORMAL: usize = 0;
const UNWIND: usize = 1;

/// Afterwards nothing else leads to either successor, and neither takes arguments. All the invokes
/// that share a landing pad take time in proportion to what they pass to it.
pub fn isolate_successors(invoke: Op) {
    for edge in [NORMAL, UNWIND] {
        let target = invoke.successor(edge);
        if is_private(invoke, edge) {
            let passed = take_operands(invoke, edge);
            for (argument, value) in target.arguments().zip(passed) {
                argument.replace_with(value);
            }
            (0..target.arguments().len()).rev().for_each(|last| target.erase_argument(last));
        } else if edge == NORMAL {
            let own = invoke.block().insert_block_after();
            Builder::at_end(own, invoke.location()).jump(target, &take_operands(invoke, edge));
            invoke.set_successor(edge, own);
        } else {
            copy_pad(invoke, target);
        }
    }
}

/// In unreachable code, a block's only edge may pass it one of its own arguments.
fn is_private(invoke: Op, edge: usize) -> bool {
    let target = invoke.successor(edge);
    let mut passed = forwarded(invoke, edge);
    target.has_one_predecessor()
        && target != invoke.block()
        && passed.all(|value| value.defining_block() != Some(target))
}

/// Removes the operands that go along an edge, and returns them.
fn take_operands(invoke: Op<'_>, edge: usize) -> Vec<Value<'_>> {
    let passed: Vec<Value> = forwarded(invoke, edge).collect();
    (0..passed.len()).rev().for_each(|last| invoke.erase_forwarded_operand(edge, last));
    passed
}

fn copy_pad<'c>(invoke: Op<'c>, shared: Block<'c>) {
    let landing = shared.ops().next().expect("it is verified");
    let onward = branch_to_handler(shared, landing);
    let own = invoke.block().insert_block_after();
    let builder = Builder::at_end(own, landing.location());
    let mut copies: HashMap<Value, Value> =
        shared.arguments().zip(take_operands(invoke, UNWIND)).collect();
    copies.insert(landing.result(), builder.clone_op(landing).result());
    let passed = onward.operands().map(|value| copies.get(&value).copied().unwrap_or(value));
    builder.jump(onward.successor(0), &Vec::from_iter(passed));
    invoke.set_successor(UNWIND, own);
    if !shared.has_predecessors() {
        shared.erase();
    }
}

/// Leaves in `pad` only its landing op and a branch, the sole user of its values, and returns that.
fn branch_to_handler<'c>(pad: Block<'c>, landing: Op<'c>) -> Op<'c> {
    let next = landing.next().expect("a block has a terminator");
    let values = || pad.arguments().chain(landing.results());
    if next.kind() == Kind::Jump && values().flat_map(Value::uses).all(|(user, _)| user == next) {
        return next;
    }
    let handler = next.split_block();
    let used: Vec<Value> = values().filter(|value| value.is_used()).collect();
    for value in &used {
        value.replace_with(handler.add_argument(value.ty(), value.location()));
    }
    Builder::at_end(pad, landing.location()).jump(handler, &used)
}
