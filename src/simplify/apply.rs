//! Gives each use what the engine chose for it, and removes what nothing needs any more.

use gc_mlir_dialects::{
    gc::Segment,
    ir::{Op, Value},
};
use gc_mlir_patterns::engine::{Choice, Extracted};

use super::{
    handles::{Handle, Handles, Operand},
    steps::Steps,
};
use crate::model::Flow;

/// Operands are replaced before any list changes its length, since that moves those behind it.
pub fn apply<'c>(extracted: &Extracted, handles: &Handles<'c>, flow: &Flow<'c>) {
    let mut steps = Steps::make(&extracted.steps, handles);
    let mut replace = |Operand { op, position, negated }, choice| {
        let value = steps.value(choice, negated);
        if op.operand(position) != value {
            op.set_operand(position, value);
        }
    };
    for (&operand, &choice) in handles.uses.iter().zip(&extracted.uses) {
        replace(operand, choice);
    }
    for &(input, choice) in &extracted.inputs {
        replace(handles.inputs[input].expect("every input is read"), choice);
    }
    for &(value, position, choice) in &extracted.operands {
        if let Handle::Term { op, .. } = handles.values[value] {
            replace(Operand { op, position, negated: false }, choice);
        }
    }
    // A deopt operand is only reported with its base if it is the very value that is relocated.
    for (&operand, &relocate) in handles.pinned.iter().zip(&extracted.pinned) {
        if let Choice::New(step) = relocate {
            replace(operand, extracted.steps[step].operands[2]);
        }
    }
    for (copy, model, positions) in &steps.copies {
        positions.clone().for_each(|position| copy.set_operand(position, model.operand(position)));
    }

    for (site, live) in handles.sites.iter().zip(&steps.live) {
        if !site.statepoint.operands(Segment::Live).eq(live.iter().copied()) {
            site.statepoint.set_live(live);
        }
    }
    let is_needed = |value: usize| extracted.kept[value] || steps.reused[value];
    let unneeded = handles.values.iter().enumerate().filter(|&(value, _)| !is_needed(value));
    remove(unneeded.map(|(_, &handle)| handle), flow);
    let optional = handles.optional.iter().rev().copied();
    optional.filter(|op| !op.results().any(Value::is_used)).for_each(Op::erase);
}

fn remove<'c>(unneeded: impl DoubleEndedIterator<Item = Handle<'c>>, flow: &Flow<'c>) {
    let (mut ops, mut arguments) = (Vec::new(), Vec::new());
    // The last argument of a block goes first, so that the others keep their positions.
    for handle in unneeded.rev() {
        match handle {
            Handle::Term { op, .. } | Handle::Relocate { op, .. } => ops.push(op),
            Handle::Argument { block, position, .. } => {
                for &edge in flow.graph.incoming(block) {
                    let (branch, successor) = flow.branch(edge);
                    branch.erase_forwarded_operand(successor, position);
                }
                arguments.push((flow.blocks[block], position));
            }
            _ => {}
        }
    }
    Op::erase_all(&ops);
    arguments.into_iter().for_each(|(block, position)| block.erase_argument(position));
}
