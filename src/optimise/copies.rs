//! Keeps one of each constant, and of each way into a trap or a throw. Inlining brings many copies of
//! both, which would cost each later stage its time.

use gc_mlir_dialects::ir::{Attribute, Block, Name, Op, Type, Value};
use hashbrown::HashMap;

use crate::{
    edit::is_editable,
    model::{Function, Kind, Meaning, literal_of},
};

/// A longer block is not compared with others.
const LONGEST_DEAD_END: usize = 8;

/// Moves the first of each to the start of the function.
pub fn share_constants(function: &Function) {
    let (mut known, Some(mut start)) = (HashMap::new(), function.entry().ops().next()) else {
        return;
    };
    for op in function.op.children() {
        let Some(literal) = literal_of(op) else { continue };
        match *known.entry((op.name(), op.result().ty(), literal)).or_insert(op) {
            first if first != op => {
                start = if op == start { op.next().expect("it is no terminator") } else { start };
                op.replace_with([first.result()]);
            }
            _ if op == start => start = op.next().expect("it is no terminator"),
            _ => op.move_before(start),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Part<'c> {
    Op(Name<'c>),
    Attribute(Name<'c>, Attribute<'c>),
    Result(Type<'c>),
    Outer(Value<'c>),
    /// The position of a value among those of the block.
    Inner(usize),
}

/// All that a block does, if it is short and never goes on.
fn dead_end(block: Block<'_>) -> Option<Vec<Part<'_>>> {
    let is_plain = |op: Op| !op.has_regions() && !op.row().leads;
    let is_dead_end =
        block.terminator()?.kind() == Kind::Unreachable && block.arguments().len() == 0;
    (is_dead_end && block.ops().nth(LONGEST_DEAD_END).is_none() && block.ops().all(is_plain))
        .then_some(())?;
    let (mut parts, mut inner) = (Vec::new(), Vec::new());
    for op in block.ops() {
        parts.push(Part::Op(op.name()));
        parts.extend(
            op.properties()
                .chain(op.discardable_attributes())
                .map(|it| Part::Attribute(it.0, it.1)),
        );
        let operand = |value| {
            inner.iter().position(|&it| it == value).map_or(Part::Outer(value), Part::Inner)
        };
        parts
            .extend(op.operands().map(operand).chain(op.results().map(|it| Part::Result(it.ty()))));
        inner.extend(op.results());
    }
    Some(parts)
}

/// The other copies can then no longer be reached. With debug information, each keeps its line.
pub fn share_dead_ends(function: &Function) {
    let (mut known, mut firsts) = (HashMap::new(), HashMap::new());
    for block in function.body.blocks().skip(1).filter(|_| !function.op.location().is_fused()) {
        let first = dead_end(block).map(|parts| *known.entry(parts).or_insert(block));
        firsts.extend(first.filter(|&first| first != block).map(|first| (block, first)));
    }
    let branches = function.body.blocks().filter_map(Block::terminator);
    for branch in branches.filter(|&op| !firsts.is_empty() && is_editable(op)) {
        for (arm, target) in Vec::from_iter(branch.successors().enumerate()) {
            firsts.get(&target).inspect(|&&first| branch.set_successor(arm, first));
        }
    }
}
