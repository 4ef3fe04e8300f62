//! Takes the branches that are decided, joins straight runs of blocks, and sees through the block
//! arguments that can only be one value.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::ir::{Block, Builder};

use crate::{
    edit::{first_place, prune},
    graph::Node,
    model::{
        Build, Dialect, Flow, Function, Kind, Meaning, constant_choice, forwarded, made_by, uncast,
    },
};

/// Makes a branch of each select that may choose a new object, which can then dissolve in the merge.
/// Returns whether there was any.
pub fn open_selects(function: &Function) -> bool {
    let is_new = |value| made_by(uncast(value), Kind::Alloc).is_some();
    let selects =
        function.op.children().filter(|op| op.kind() == Kind::Select && op.operands().any(is_new));
    let selects = Vec::from_iter(selects);
    for &select in selects.iter().rev() {
        let (head, merge, location) = (select.block(), select.split_block(), select.location());
        let other = head.insert_block_after();
        Builder::at_end(other, location).jump(merge, &[select.operand(2)]);
        Builder::at_end(head, location).branch(
            Dialect::Core,
            select.operand(0),
            &[select.operand(1)],
            [merge, other],
        );
        select.replace_with([merge.add_argument(select.result().ty(), location)]);
    }
    !selects.is_empty()
}

/// Returns the graph of what is left.
pub fn simplify<'c>(function: &Function<'c>) -> Flow<'c> {
    for branch in function.body.blocks().filter_map(Block::terminator) {
        if let Some(arm) = constant_choice(branch) {
            Builder::before(branch)
                .jump(branch.successor(arm), &Vec::from_iter(forwarded(branch, arm)));
            branch.erase();
        }
    }
    let mut flow = prune(function.body);
    if join_blocks(&flow) {
        flow = Flow::of_blocks(function.body);
    }
    bypass_arguments(&flow);
    flow
}

/// A block comes after its only predecessor, so each op moves once.
fn join_blocks(flow: &Flow) -> bool {
    let mut is_gone = SecondaryMap::<Node, bool>::new();
    for (node, &block) in &flow.blocks {
        while !is_gone[node]
            && let Some(jump) = block.terminator().filter(|op| op.kind() == Kind::Jump)
            && let next = jump.successor(0)
            && next.has_one_predecessor()
            && !next.ops().next().is_some_and(|op| op.row().leads)
        {
            next.arguments()
                .zip(jump.operands())
                .for_each(|(argument, value)| argument.replace_with(value));
            next.ops().for_each(|op| op.move_before(jump));
            jump.erase();
            is_gone[flow.node_of(next).expect("it is reached")] = true;
            next.erase();
        }
    }
    is_gone.values().any(|&gone| gone)
}

/// The arguments stay, without uses.
fn bypass_arguments(flow: &Flow) {
    let has_arguments =
        |&node: &Node| node != Node::ROOT && flow.blocks[node].arguments().len() > 0;
    let mut open =
        Vec::from_iter(flow.graph.reverse_postorder().into_iter().rev().filter(has_arguments));
    let mut is_done = SecondaryMap::<Node, bool>::new();
    while let Some(node) = open.pop() {
        is_done[node] = true;
        let edges =
            Vec::from_iter(flow.graph.incoming(node).iter().map(|&edge| flow.passed_to(edge)));
        for (position, argument) in flow.blocks[node].arguments().enumerate() {
            let mut others =
                edges.iter().map(|it| it(position).map(uncast)).filter(|&it| it != Some(argument));
            let Some(Some(only)) = others.next().filter(|&first| others.all(|it| it == first))
            else {
                continue;
            };
            for target in argument.uses().flat_map(|(user, _)| user.successors()) {
                open.extend(flow.node_of(target).filter(|&it| std::mem::take(&mut is_done[it])));
            }
            if argument.is_used() {
                argument.replace_with(first_place(flow.blocks[node]).cast(only, argument.ty()));
            }
        }
    }
}
