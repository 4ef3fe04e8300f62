//! Finds the writes to an object that is still young, which need not be remembered.
//!
//! An object grows old only in a collection, so it is young from its allocation to the next
//! safepoint: in the epoch that the allocation starts.

use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::{HashMap, HashSet};

use crate::{
    analysis::{OpEpoch, op_epochs},
    model::{Collects, Flow, Function, Hook, Kind, Meaning, Program, Write, attr},
};

/// Those of `writes` whose object has been allocated since the last safepoint.
pub fn young_writes<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    writes: &[Write<'c>],
) -> HashSet<Op<'c>> {
    let strategy = &*function.strategy;
    // A poll could still come between, and an allocator of the user's may hand out old memory.
    let may_get_polls = strategy.polls && !function.op.has(attr::PLACED);
    if writes.is_empty() || may_get_polls || !strategy.is_bundled(Hook::Allocate) {
        return HashSet::new();
    }
    let epochs = op_epochs(&Flow::of_runs(function.body), |op| {
        program.collects(function, op) != Collects::Never
    });
    let mut objects = HashMap::new();
    let is_young = |write: &&Write<'c>| match epochs.get(&write.op) {
        Some(&OpEpoch::After(start)) => {
            start.kind() == Kind::Alloc && start.result() == object(write.target, &mut objects)
        }
        _ => false,
    };
    writes.iter().filter(is_young).map(|write| write.op).collect()
}

/// What a reachable pointer is derived from by offsets and casts. `known` keeps the answers.
fn object<'c>(pointer: Value<'c>, known: &mut HashMap<Value<'c>, Value<'c>>) -> Value<'c> {
    let (mut chain, mut value) = (Vec::new(), pointer);
    while !known.contains_key(&value)
        && let Some(op) = value.defining_op()
        && matches!(op.kind(), Kind::Offset | Kind::Cast(_))
        && op.operands().next().is_some_and(|source| source.ty().is_gc_operand())
    {
        chain.push(value);
        value = op.operand(0);
    }
    let object = known.get(&value).copied().unwrap_or(value);
    known.extend(chain.into_iter().map(|derived| (derived, object)));
    object
}
