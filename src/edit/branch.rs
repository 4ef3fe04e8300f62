//! Editing the edges between blocks.

use gc_mlir_dialects::ir::{Block, Builder, Op, Region, Value};

use crate::{
    graph::Node,
    model::{Build, Dialect, Flow, Kind, Meaning},
};

/// Erases the unreachable blocks of `region`, and returns the graph of the rest.
pub fn prune(region: Region<'_>) -> Flow<'_> {
    let flow = Flow::of_blocks(region);
    region.blocks().filter(|&block| flow.node_of(block).is_none()).for_each(Block::erase);
    flow
}

/// Whether `branch` does nothing but branch, so that its operands can be taken away.
pub fn is_editable(branch: Op) -> bool {
    /// Each edit of a switch's operands takes time in proportion to its size.
    const LARGEST_EDITED_BRANCH: usize = 64;

    (1..=LARGEST_EDITED_BRANCH).contains(&branch.successors().len())
        && matches!(branch.kind(), Kind::Jump | Kind::Branch | Kind::Switch)
}

/// Whether the arguments of a block can be added and taken away.
pub fn has_editable_edges(flow: &Flow, node: Node) -> bool {
    node != Node::ROOT && flow.graph.incoming(node).iter().all(|&it| is_editable(flow.branch(it).0))
}

/// Puts a new block on an edge, and returns that block's branch. The edge itself keeps its
/// operands. `extra` fills the last arguments of the target, which the edge does not pass yet.
pub fn split_edge<'c>(terminator: Op<'c>, successor: usize, extra: &[Value<'c>]) -> Op<'c> {
    let target = terminator.successor(successor);
    let middle = terminator.block().insert_block_after();
    let passed = target.arguments().len() - extra.len();
    let mut operands: Vec<Value> = (target.arguments().take(passed))
        .map(|argument| middle.add_argument(argument.ty(), argument.location()))
        .collect();
    operands.extend(extra);
    terminator.set_successor(successor, middle);
    Builder::at_end(middle, terminator.location()).jump(target, &operands)
}

/// Passes `values` to the last arguments of a successor. This may replace the terminator.
pub fn pass_along_edge<'c>(mut terminator: Op<'c>, successor: usize, values: &[Value<'c>]) {
    /// Each edit of a switch's operands takes time in proportion to its size.
    const LARGEST_EDITED_SWITCH: usize = 8;

    let fits = terminator.dialect() != Dialect::Llvm
        || values.iter().all(|value| value.ty().is_llvm_compatible());
    let editable = match terminator.kind() {
        Kind::Jump | Kind::Branch if !fits => {
            let twin = Builder::before(terminator).core_twin(terminator);
            std::mem::replace(&mut terminator, twin).erase();
            true
        }
        Kind::Switch => fits && terminator.successors().len() <= LARGEST_EDITED_SWITCH,
        _ => fits && terminator.forwarded_operands(0).is_some(),
    };
    if editable {
        terminator.forward_operands(successor, values);
    } else {
        split_edge(terminator, successor, values);
    }
}

/// Inserts first thing in `block`, but behind a landing pad, which has to stay first.
pub fn first_place(block: Block<'_>) -> Builder<'_> {
    let first = block.ops().next().expect("a block has a terminator");
    if first.kind() == Kind::NativePad { Builder::after(first) } else { Builder::before(first) }
}

/// Gives the uses of a `gc.ssa_copy` to its operand, and erases it.
pub fn remove_copy(copy: Op) {
    // Unreachable code may hold a copy of itself.
    if copy.operand(0) != copy.result() {
        copy.replace_with([copy.operand(0)]);
    }
}
