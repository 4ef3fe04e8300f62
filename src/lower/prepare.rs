//! What has to happen before upstream's conversions run, in managed functions and others alike.

use gc_mlir_dialects::{
    gc::{self, Statepoint},
    ir::{Builder, Op, Value},
};

use super::{statepoint::has_llvm_result, tails};
use crate::{
    diagnostic::Outcome,
    edit::{into_statepoint, prune, remove_copy},
    model::{
        Build, Cast, Dialect, Kind, Meaning, Program, attr, body_of, functions_in, is_private,
        make_internal,
    },
};

pub fn prepare<'c>(program: &Program<'c>) -> Outcome<'c> {
    for function in functions_in(program.module) {
        // The conversion would give a private function external linkage.
        let is_bare = function.dialect() == Dialect::Core && !function.has(attr::LINKAGE);
        if is_bare && is_private(function) && body_of(function).is_some() {
            make_internal(function);
        }
        let mut states = Vec::new();
        let is_due = |op: &Op| op.dialect() == Dialect::Gc;
        for op in Vec::from_iter(function.descendants().filter(is_due)) {
            match op.kind() {
                Kind::Cast(Cast::Predicated) => remove_copy(op),
                Kind::Assume => {
                    Builder::before(op).assume(op.operand(0));
                    op.erase();
                }
                // A pending statepoint goes out as a plain call, with its deopt state.
                Kind::Call => _ = into_statepoint(program, op)?,
                Kind::DeoptState => states.push(op),
                _ => {}
            }
        }
        states.into_iter().for_each(Op::erase);
    }
    tails::spread_conventions(program);
    // A strategy that only the use of `!gc.ref` implies would not survive the conversion.
    for function in &program.functions {
        function
            .op
            .set_attribute(attr::STRATEGY, function.op.context().string(function.strategy.name));
    }
    Ok(())
}

/// Gives LLVM's type to the references that its dialect has been given, which no conversion does.
pub fn spell_references(root: Op) {
    if gc::spell_references_for_llvm(root) {
        let is_idle = |op: &Op| {
            op.kind() == Kind::Cast(Cast::Unrealized)
                && op.operands().map(Value::ty).eq(op.results().map(Value::ty))
        };
        for cast in Vec::from_iter(root.descendants().filter(is_idle)) {
            cast.replace_with(Vec::from_iter(cast.operands()));
        }
    }
}

/// Upstream's conversion is slow, and rewritten LLVM-dialect code can do without it.
pub fn needs_conversion(op: Op) -> bool {
    use Kind::{Distance, KeepAlive, Offset, Pad, Reload, Relocate, Result, RootSlot, Spill};
    let is_converted = |value: Value| value.ty().is_llvm_compatible() || value.ty().is_token();
    match (op.dialect(), op.kind()) {
        (Dialect::Llvm, _) | (_, Pad) => false,
        (_, Spill | Reload | Distance | RootSlot | Offset | KeepAlive | Relocate | Result) => {
            !op.operands().chain(op.results()).all(is_converted)
        }
        _ => !Statepoint::of(op).is_some_and(has_llvm_result),
    }
}

/// Upstream's conversion would skip them, and leave their ops in converted functions.
pub fn erase_unreachable_blocks(root: Op) {
    let regions = root.descendants().flat_map(Op::regions);
    let branching = Vec::from_iter(regions.filter(|region| region.blocks().nth(1).is_some()));
    // Inner regions first, since one may be inside an unreachable block.
    branching.into_iter().rev().for_each(|region| _ = prune(region));
}
