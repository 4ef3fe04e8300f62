//! Leaves out the barrier on an object that is still young.
//!
//! An object grows old only in a collection, so it is young from its allocation to the next
//! safepoint. Allocating is one, so at most one object is known to be young at any point. That is a
//! forward dataflow problem in which each block's fact changes at most twice.

use gc_mlir_dialects::ir::{Block, Op, Value};
use hashbrown::{HashMap, HashSet};

use super::writes::Write;
use crate::{
    expand::needed_hook,
    ir::Kind,
    place::PLACED,
    program::{
        CallClass, Function, Program,
        resumptions::Resumption,
        strategy::{Hook, Provider},
    },
};

/// Removes the writes to an object that has been allocated since the last safepoint.
pub fn leave_out<'c>(program: &Program<'c>, function: &Function<'c>, writes: &mut Vec<Write<'c>>) {
    let strategy = &*function.strategy;
    // A poll could still come between, and an allocator of the user's may hand out old memory.
    let may_get_polls = strategy.polls && function.op.attribute(PLACED).is_none();
    if writes.is_empty()
        || may_get_polls
        || strategy.hook(Hook::Allocate) != Some(Provider::Bundled)
    {
        return;
    }
    let youth = Youth { program, function };
    let entries = youth.at_entries();
    let targets: HashMap<Op, Value> = writes.iter().map(|write| (write.op, write.target)).collect();
    let mut objects = HashMap::new();
    let mut fresh = HashSet::new();
    for block in function.body.blocks() {
        let Some(mut young) = entries.get(&block).copied() else {
            continue;
        };
        for op in block.ops() {
            young = youth.after(op, young);
            if let Some(&target) = targets.get(&op)
                && young.is_some_and(|young| young == youth.object(target, &mut objects))
            {
                fresh.insert(op);
            }
        }
    }
    writes.retain(|write| !fresh.contains(&write.op));
}

/// The object that is known to be young.
type Young<'c> = Option<Value<'c>>;

struct Youth<'a, 'c> {
    program: &'a Program<'c>,
    function: &'a Function<'c>,
}

impl<'c> Youth<'_, 'c> {
    /// The fact at the start of each reachable block.
    fn at_entries(&self) -> HashMap<Block<'c>, Young<'c>> {
        let entry = self.function.entry();
        let (mut entries, mut open) = (HashMap::from([(entry, None)]), vec![entry]);
        while let Some(block) = open.pop() {
            let young = block.ops().fold(entries[&block], |young, op| self.after(op, young));
            for successor in block.terminator().into_iter().flat_map(Op::successors) {
                let before = entries.get(&successor).copied();
                let met = young.filter(|_| before.is_none_or(|before| before == young));
                if before != Some(met) {
                    entries.insert(successor, met);
                    open.push(successor);
                }
            }
        }
        entries
    }

    fn after(&self, op: Op<'c>, young: Young<'c>) -> Young<'c> {
        if self.program.kinds.of(op) == Kind::Alloc {
            return Some(op.result());
        }
        young.filter(|_| ![op].into_iter().chain(op.descendants()).any(|op| self.may_collect(op)))
    }

    fn may_collect(&self, op: Op<'c>) -> bool {
        let strategy = &*self.function.strategy;
        match self.program.kinds.of(op) {
            Kind::Poll | Kind::Alloc | Kind::Statepoint => true,
            kind if Resumption::of(self.program, op, kind).is_some() => true,
            Kind::Call => self.program.calls.classify(op) != CallClass::Leaf,
            kind => {
                needed_hook(strategy, op, kind).is_some()
                    || op.is("llvm.call_intrinsic")
                    || strategy.foreign_ops.may_hide_a_safepoint(op)
            }
        }
    }

    /// What a reachable pointer is derived from by offsets and casts. `known` keeps the answers.
    fn object(&self, pointer: Value<'c>, known: &mut HashMap<Value<'c>, Value<'c>>) -> Value<'c> {
        let (mut chain, mut value) = (Vec::new(), pointer);
        while !known.contains_key(&value)
            && let Some(op) = value.defining_op()
            && matches!(self.program.kinds.of(op), Kind::Offset | Kind::Cast)
            && op.operands().next().is_some_and(|source| source.ty().is_gc_operand())
        {
            chain.push(value);
            value = op.operand(0);
        }
        let object = known.get(&value).copied().unwrap_or(value);
        known.extend(chain.into_iter().map(|derived| (derived, object)));
        object
    }
}
