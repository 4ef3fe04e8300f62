//! Gives every op that puts a reference in the heap the barriers of its strategy.
//!
//! One that stands in for the store needs a `gc.store`. One that remembers the object needs neither
//! the slot nor the value, and so serves stores, atomics and copies alike.

mod callees;
mod fresh;

use gc_mlir_dialects::{
    ir::{Builder, Op, StructuredLowering, Type, Value},
    pass::Reported,
};
use hashbrown::HashSet;

use crate::{
    analysis::Parameters,
    diagnostic::{Diagnostic, Outcome, all_or_report, report},
    edit::flatten,
    model::{
        Build, Function, Hook, Kind, Meaning, Offsets, Operator, Program, Remembers, Write, attr,
        derived_from, functions_in, heap_writes, is_foreign, is_plain_store,
    },
};

/// Makes a site of each write that is due. Returns the ops that give the objects to remember.
pub fn prepare<'c>(
    program: &Program<'c>,
    lowering: &StructuredLowering<'c>,
) -> Result<HashSet<Op<'c>>, Reported> {
    if program.functions.iter().all(|function| function.write_barriers().count() == 0) {
        return Ok(HashSet::new());
    }
    report(unmanaged_writes(program))?;
    report(refused_handovers(program))?;
    let writes =
        all_or_report(program.map_functions(|function| due_writes(program, function, lowering)))?;

    let (mut remembered, mut refusals) = (HashSet::new(), Vec::new());
    for (function, writes) in program.functions.iter().zip(&writes) {
        let young = fresh::young_writes(program, function, writes);
        // The sites of a write are in front of it, so the hook that replaces it comes last.
        for &Write { op, target, is_certain } in writes {
            for hook in function.write_barriers() {
                match hook {
                    Hook::Remember if young.contains(&op) => {}
                    Hook::Remember => {
                        remembered.extend(Builder::before(op).base_of(target).defining_op())
                    }
                    _ if is_certain => {
                        refusals.extend(into_heap_store(program, function, op, target))
                    }
                    _ => {}
                }
            }
        }
    }
    report(refusals).map(|()| remembered)
}

/// Where a callee cannot write through a derived pointer that it is given, if there is such a place.
fn troublesome_offsets(function: &Function) -> Option<fn(Offsets) -> bool> {
    if function.write_barriers().any(|hook| hook == Hook::WriteBarrier) {
        return Some(|_| true);
    }
    // The callee's barrier ignores a pointer into an object that is remembered, but not one behind it.
    let may_lie_behind = |offsets: Offsets| offsets.exact().is_none_or(|offset| offset < 0);
    (function.strategy.remembers == Remembers::OldReferences).then_some(may_lie_behind)
}

fn refused_handovers<'c>(program: &Program<'c>) -> Vec<Diagnostic<'c>> {
    let mut parameters = None;
    let refusals = |function: &Function<'c>| {
        let troublesome = troublesome_offsets(function)?;
        let parameters = parameters.get_or_insert_with(|| Parameters::of(program));
        let all = callees::Handovers::of(program, function).refusals(parameters, troublesome);
        Some(Vec::from_iter(all.into_iter().map(|refusal| function.unsafe_code(refusal))))
    };
    program.functions.iter().filter_map(refusals).flatten().collect()
}

/// The writes that have no barriers yet, once all of them stand in the function's own blocks.
///
/// They are marked as having them. So is the function, unless its foreign ops may yet become writes.
fn due_writes<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    lowering: &StructuredLowering<'c>,
) -> Outcome<'c, Vec<Write<'c>>> {
    if function.write_barriers().count() == 0 || function.op.has(attr::REMEMBERED) {
        return Ok(Vec::new());
    }
    let remembers = function.strategy.hook(Hook::Remember).is_some();
    let find = || {
        let mut writes = heap_writes(program, function, function.op)?;
        writes.retain(|write| write.is_certain || remembers);
        if remembers {
            writes.extend(callees::Handovers::of(program, function).writes(function));
        }
        Outcome::Ok(writes)
    };
    let mut writes = find()?;
    if writes.iter().any(|write| write.op.block().parent() != function.op) {
        let ops: HashSet<Op> = writes.iter().map(|write| write.op).collect();
        flatten(lowering, function, |op| ops.contains(&op), |_| false)?;
        writes = find()?;
    }
    writes.retain(|write| !write.op.has(attr::REMEMBERED));
    if function.op.descendants().any(is_foreign) {
        writes.iter().for_each(|write| write.op.mark(attr::REMEMBERED));
    } else {
        function.op.children().for_each(|op| op.remove_attribute(attr::REMEMBERED));
        function.op.mark(attr::REMEMBERED);
    }
    Ok(writes)
}

/// Keeps the writes in the `copy` of a hook from being taken for the program's.
pub fn exempt<'c>(function: &Function<'c>, copy: &[Op<'c>]) {
    if function.write_barriers().count() > 0 && !function.op.has(attr::REMEMBERED) {
        let writes = copy.iter().filter(|op| op.action().destination.is_some());
        writes.for_each(|op| op.mark(attr::REMEMBERED));
    }
}

fn into_heap_store<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    op: Op<'c>,
    target: Value<'c>,
) -> Option<Diagnostic<'c>> {
    let is_word = |ty: Type| {
        ty.is_gc_operand() || ty.integer_width() == Some(64) || ty.address_space() == Some(0)
    };
    let is_store = is_plain_store(op) || op.kind() == Kind::HeapStore;
    if is_store && is_word(op.operand(0).ty()) {
        let (builder, word) = (Builder::before(op), op.context().integer_type(64));
        let number = |it: Value<'c>| match it.ty() {
            ty if ty == word => it,
            ty if ty.is_gc_operand() => builder.gc(Kind::Address, &[it], word),
            _ => builder.llvm(Kind::ToInteger, &[it], word),
        };
        if !op.operand(0).ty().is_gc_operand() {
            let ty = op.context().pointer_type(1);
            let reference = builder.gc(Kind::FromAddress, &[number(op.operand(0))], ty);
            op.set_operand(0, reference);
        }
        if op.kind() == Kind::Store {
            let mut slot = op.operand(1);
            if slot != target {
                let distance = builder.llvm(
                    Kind::Binary(Operator::Subtract),
                    &[slot, target].map(number),
                    word,
                );
                slot = builder.gc(Kind::Offset, &[target, distance], derived_from(target.ty()));
            }
            builder.perform(Kind::HeapStore, &[op.operand(0), slot]);
            op.erase();
        }
        None
    } else if op.action().stored.is_none() {
        let message = "the strategy's barrier does not see the references that this may copy";
        let help = "copy references one by one, and numbers to a place that gc.derive names";
        let is_numbers =
            program.member_accessed_by(function, op).is_some_and(|it| !it.is_reference());
        (!is_numbers).then(|| function.unsafe_code(Diagnostic::error(op.location(), message, help)))
    } else {
        let message = "the strategy's barrier cannot stand in for this write of a reference";
        let help = "store each reference plainly, or call a function of your collector";
        Some(Diagnostic::error(op.location(), message, help))
    }
}

/// Without a strategy a function gets no rewrite, so nothing could find the object to remember.
fn unmanaged_writes<'c>(program: &Program<'c>) -> impl Iterator<Item = Diagnostic<'c>> {
    let managed: HashSet<Op> = program.functions.iter().map(|function| function.op).collect();
    let remembering =
        program.functions.iter().find(|it| it.strategy.hook(Hook::Remember).is_some());
    functions_in(program.module).filter(move |op| !managed.contains(op)).filter_map(
        move |function| {
            let message = "this write needs a barrier, but its function has no strategy";
            let help = "name a strategy on the function or on the module";
            match heap_writes(program, remembering?, function) {
                Ok(writes) => Some(Diagnostic::error(
                    writes.iter().find(|it| it.is_certain)?.op.location(),
                    message,
                    help,
                )),
                Err(refusal) => Some(refusal),
            }
        },
    )
}
