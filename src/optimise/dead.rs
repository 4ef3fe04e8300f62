//! Removes the ops and the block arguments that nothing needs, also where they only need each other.

use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::{HashMap, HashSet};

use super::Removed;
use crate::{
    edit::{has_editable_edges, is_editable},
    graph::Node,
    model::{Flow, Function, Kind, Length, Meaning, Object, Program, uncast},
};

/// A longer array may not fit in the heap, which the program would see.
const LONGEST_IDLE_ARRAY: i64 = 1024;

fn is_idle<'c>(program: &Program<'c>, op: Op<'c>) -> bool {
    use Kind::*;
    match op.kind() {
        HeapLoad | IsInstance | LayoutData | LoadGlobal | self::Kind::Length => true,
        Alloc => program
            .length_of(Object::New(op))
            .is_none_or(|length| matches!(length, self::Length::Fixed(0..=LONGEST_IDLE_ARRAY))),
        // A state is for the polls to come.
        DeoptState | Call => false,
        _ => {
            op.results().len() > 0
                && !op.row().leads
                && !op.has_regions()
                && op.next().is_some()
                && op.is_pure()
        }
    }
}

/// Returns the allocations among them.
pub fn remove<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    flow: &Flow<'c>,
) -> Vec<Removed<'c>> {
    let (mut idle, mut arguments, mut needed) = (Vec::new(), HashMap::new(), Vec::<Value>::new());
    let mut unneeded = HashSet::new();
    let editable =
        Vec::from_iter(flow.blocks.iter().filter(|&(node, block)| {
            block.arguments().len() > 0 && has_editable_edges(flow, node)
        }));
    for &(node, block) in &editable {
        arguments
            .extend(block.arguments().enumerate().map(|(position, it)| (it, (node, position))));
    }
    for &block in flow.blocks.values() {
        for op in block.ops() {
            if is_idle(program, op) {
                idle.push(op);
                unneeded.insert(op);
                // A loop that hoards objects is waiting for the heap to fill.
                let held = (op.kind() == Kind::Alloc).then(|| op.operands().map(uncast));
                needed.extend(
                    held.into_iter()
                        .flatten()
                        .filter(|it| it.ty().is_gc_operand() && it.defining_op().is_none()),
                );
                continue;
            }
            let is_passed = |position: &usize| {
                op.successors().enumerate().any(|(arm, target)| {
                    target.arguments().next().is_some_and(|it| arguments.contains_key(&it))
                        && op.forwarded_operands(arm).is_some_and(|all| all.contains(position))
                })
            };
            let is_branch = is_editable(op);
            needed.extend(
                (0..op.operand_count())
                    .filter(|it| !is_branch || !is_passed(it))
                    .map(|it| op.operand(it)),
            );
            if op.has_regions() {
                needed.extend(op.descendants().flat_map(Op::operands));
            }
        }
    }
    while let Some(value) = needed.pop() {
        if let Some(op) = value.defining_op() {
            needed.extend(unneeded.remove(&op).then(|| op.operands()).into_iter().flatten());
        } else if let Some((node, position)) = arguments.remove(&value) {
            needed.extend(
                flow.graph.incoming(node).iter().filter_map(|&edge| flow.passed_to(edge)(position)),
            );
        }
    }

    let mut gone: Vec<(Node, usize)> = arguments.into_values().collect();
    // The last argument of a block goes first, so that the others keep their positions.
    gone.sort_unstable_by(|a, b| b.cmp(a));
    for &(node, position) in &gone {
        for (branch, arm) in flow.graph.incoming(node).iter().map(|&edge| flow.branch(edge)) {
            branch.erase_forwarded_operand(arm, position);
        }
    }
    idle.retain(|op| unneeded.contains(op));
    let record = |&op: &Op<'c>| Removed {
        function: function.op,
        location: op.location(),
        layout: Object::New(op).layout(),
    };
    let removed = idle.iter().filter(|op| op.kind() == Kind::Alloc).map(record).collect();
    Op::erase_all(&idle);
    gone.into_iter().for_each(|(node, position)| flow.blocks[node].erase_argument(position));
    removed
}
