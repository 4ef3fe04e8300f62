//! Adding branches.

use gc_mlir_dialects::ir::{Block, Builder, NewOp, Op, Value};

/// Ends the builder's block with a branch, in the LLVM dialect wherever the function is.
pub fn jump<'c>(builder: Builder<'c>, target: Block<'c>, operands: &[Value<'c>]) -> Op<'c> {
    let native = target.parent().is("llvm.func")
        && operands.iter().all(|value| value.ty().is_llvm_compatible());
    builder.create(NewOp {
        operands,
        successors: &[target],
        ..NewOp::named(if native { "llvm.br" } else { "cf.br" })
    })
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
    let builder = Builder::at_end(middle, terminator.location());
    jump(builder, target, &operands)
}

/// Passes `values` to the last arguments of a successor. This may replace the terminator.
pub fn pass_along_edge<'c>(mut terminator: Op<'c>, successor: usize, values: &[Value<'c>]) {
    /// Each edit of a switch's operands takes time in proportion to its size.
    const LARGEST_EDITED_SWITCH: usize = 8;

    let fits = terminator.dialect() != "llvm"
        || values.iter().all(|value| value.ty().is_llvm_compatible());
    let editable = match terminator.name().as_str() {
        "llvm.br" | "llvm.cond_br" => {
            if !fits {
                terminator = into_cf_dialect(terminator);
            }
            true
        }
        "cf.switch" | "llvm.switch" => {
            fits && terminator.successors().len() <= LARGEST_EDITED_SWITCH
        }
        _ => fits && terminator.forwarded_operands(0).is_some(),
    };
    if editable {
        terminator.forward_operands(successor, values);
    } else {
        split_edge(terminator, successor, values);
    }
}

/// Replaces `llvm.br` or `llvm.cond_br` with its twin, which takes any type.
fn into_cf_dialect(branch: Op<'_>) -> Op<'_> {
    let names = ["operandSegmentSizes", "branch_weights", "loop_annotation"];
    let inherent = names.map(|name| Some((name, branch.inherent(name)?)));
    let others = (branch.discardable_attributes()).map(|(name, value)| (name.as_str(), value));
    let twin = Builder::before(branch).create(NewOp {
        operands: &Vec::from_iter(branch.operands()),
        successors: &Vec::from_iter(branch.successors()),
        attributes: &Vec::from_iter(inherent.into_iter().flatten().chain(others)),
        ..NewOp::named(&branch.name().as_str().replacen("llvm", "cf", 1))
    });
    branch.erase();
    twin
}
