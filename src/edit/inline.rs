//! Inlines the body of a function.

use gc_mlir_dialects::ir::{Block, Builder, Location, Op, Value};

use crate::model::{Build, Kind, Meaning, body_of};

/// Inlines `callee` in front of `site`, and returns its result. The copy has the site's location.
/// `adapt` gets its ops first, and may replace them.
///
/// This splits the site's block in time proportional to what follows the site, so inline at the
/// sites of a block from the last to the first.
pub fn inline<'c>(
    callee: Op<'c>,
    site: Op<'c>,
    arguments: &[Value<'c>],
    function_entry: Block<'c>,
    adapt: impl FnOnce(Vec<Op<'c>>),
) -> Option<Value<'c>> {
    let (head, location) = (site.block(), site.location());
    let (body, (parameters, results)) =
        body_of(callee).zip(callee.signature()).expect("it is defined");
    let arguments = arguments.iter().zip(parameters);
    let arguments =
        Vec::from_iter(arguments.map(|(&value, ty)| Builder::before(site).cast(value, ty)));
    let straight = body.entry().is_some_and(returns);
    let tail = if straight { head.insert_block_after() } else { site.split_block() };

    body.clone_before(tail);
    let copied = || std::iter::successors(head.next(), |b| b.next()).take_while(|&b| b != tail);
    let ops = copied().flat_map(Block::ops).flat_map(|op| [op].into_iter().chain(op.descendants()));
    adapt(ops.inspect(|op| op.set_location(location)).collect());
    let blocks: Vec<Block> = copied().collect();
    let entry = blocks[0];
    for (parameter, argument) in entry.arguments().zip(arguments) {
        parameter.replace_with(argument);
    }
    hoist_stack_slots(entry, function_entry);

    if straight {
        let result = absorb(entry, site);
        blocks.into_iter().chain([tail]).for_each(Block::erase);
        return result;
    }
    let exits: Vec<Block> = blocks.iter().copied().filter(|&b| returns(b)).collect();
    let mut emptied = vec![entry];
    let result = match exits[..] {
        [exit] => {
            emptied.push(exit);
            redirect(&blocks, exit, tail, location);
            absorb(exit, site)
        }
        _ => {
            for exit in exits.iter().filter_map(|exit| exit.terminator()) {
                Builder::before(exit).jump(tail, &exit.operands().collect::<Vec<_>>());
                exit.erase();
            }
            results.first().map(|&ty| tail.add_argument(ty, location))
        }
    };
    let end = Builder::at_end(head, location).jump(tail, &[]);
    entry.ops().for_each(|op| op.move_before(end));
    end.erase();
    emptied.into_iter().for_each(Block::erase);
    result
}

fn returns(block: Block) -> bool {
    block.terminator().is_some_and(|op| op.kind() == Kind::Return)
}

/// Moves the ops of a returning block in front of `site`, and gives the value that it returned.
fn absorb<'c>(block: Block<'c>, site: Op<'c>) -> Option<Value<'c>> {
    let exit = block.terminator()?;
    let result = exit.operands().next();
    exit.erase();
    block.ops().for_each(|op| op.move_before(site));
    result
}

/// Lets `new` take the arguments and the incoming branches of `old`.
fn redirect<'c>(blocks: &[Block<'c>], old: Block<'c>, new: Block<'c>, location: Location<'c>) {
    for argument in old.arguments() {
        argument.replace_with(new.add_argument(argument.ty(), location));
    }
    for branch in blocks.iter().filter_map(|block| block.terminator()) {
        for position in 0..branch.successors().len() {
            if branch.successor(position) == old {
                branch.set_successor(position, new);
            }
        }
    }
}

/// Moves the fixed-size stack slots of `block`, an entry block, to the very start of the function.
/// Outside the entry block they would be allocated at run time, on each trip of a loop.
pub fn hoist_stack_slots<'c>(block: Block<'c>, function_entry: Block<'c>) {
    let is_slot = |op: &Op| matches!(op.kind(), Kind::StackSlot | Kind::OtherStackSlot);
    let slots: Vec<Op> = block.ops().filter(is_slot).collect();
    for slot in slots.into_iter().rev() {
        let constant = |size: Value<'c>| size.defining_op().filter(|op| op.traits().constant);
        let Some(sizes) = slot.operands().map(constant).collect::<Option<Vec<Op>>>() else {
            continue;
        };
        for op in [slot].into_iter().chain(sizes) {
            match function_entry.ops().next() {
                Some(first) if first != op => op.move_before(first),
                _ => {}
            }
        }
    }
}
