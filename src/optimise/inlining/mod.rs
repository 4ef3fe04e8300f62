//! Inlines managed functions, callees first, and tidies each caller as it goes.
//!
//! It takes only code whose meaning is plainly the same in the caller. Upstream's inliner has no
//! size limit by default, drops deopt state, and moves managed code into unmanaged callers.

mod handlers;
mod legality;
mod summary;

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Builder, Op},
};
use hashbrown::HashMap;
use summary::Summary;

use super::{Optimiser, callees, can_be_flattened, can_be_tidied, is_ordinary};
use crate::{
    diagnostic::Outcome,
    edit::{inline, prune},
    model::{Function, Kind, Meaning, arguments_of, direct_callee},
};

/// No function grows by more ops than this, but for callees that are `always_inline`.
const MOST_GROWTH: usize = 2_000;
/// And with those by no more than this, which bounds a tree of them.
const MOST_FORCED_GROWTH: usize = 50_000;
/// How often the calls that inlining has uncovered are inlined in their turn.
const MOST_ROUNDS: usize = 12;
const MOST_UNROLLED_CALLS: usize = 2;

#[derive(Default)]
struct Progress {
    rounds: usize,
    growth: usize,
    is_started: bool,
    is_finished: bool,
    /// A function gets one once it is final, so no copying goes on without end.
    summary: Option<Summary>,
}

struct Inliner<'a, 'c> {
    optimiser: &'a Optimiser<'a, 'c>,
    functions: Vec<&'a Function<'c>>,
    indices: HashMap<Attribute<'c>, usize>,
    progress: Vec<Progress>,
}

pub fn run<'c>(optimiser: &Optimiser<'_, 'c>) -> Outcome<'c> {
    let takes_part = |it: &&Function| is_ordinary(it) && legality::is_unremarkable(it.op);
    let functions = Vec::from_iter(optimiser.program.functions.iter().filter(takes_part));
    let indices =
        functions.iter().enumerate().filter_map(|(at, it)| Some((it.op.symbol()?, at))).collect();
    let progress = functions.iter().map(|_| Progress::default()).collect();
    // A function waits on this stack for its callees, also for those that it finds on the way.
    let mut open = Vec::from_iter((0..functions.len()).rev());
    let mut inliner = Inliner { optimiser, functions, indices, progress };
    while let Some(&index) = open.last() {
        if inliner.progress[index].is_finished {
            open.pop();
            continue;
        }
        inliner.progress[index].is_started = true;
        let (calls, waiting) = (inliner.calls_in(index), open.len());
        open.extend(
            calls.iter().map(|it| it.1).filter(|&callee| !inliner.progress[callee].is_started),
        );
        if open.len() == waiting && !inliner.inline_some(index, &calls)? {
            inliner.finish(index, &calls)?;
        }
    }
    Ok(())
}

impl<'c> Inliner<'_, 'c> {
    /// The calls that may be inlined, each with its callee.
    fn calls_in(&self, index: usize) -> Vec<(Op<'c>, usize)> {
        let (program, function) = (self.optimiser.program, self.functions[index]);
        let mut calls = Vec::from_iter(function.op.descendants().filter(|op| op.kind().calls()));
        if calls.iter().any(|&call| direct_callee(call).is_none())
            && can_be_tidied(program, function)
        {
            calls
                .iter_mut()
                .for_each(|call| *call = callees::make_direct(program, *call).unwrap_or(*call));
        }
        calls.retain(|&call| legality::is_plain_call(program, call));
        calls
            .into_iter()
            .filter_map(|call| Some((call, *self.indices.get(&direct_callee(call)?)?)))
            .collect()
    }

    /// Inlines those of `calls` that are worth it, and says whether there were any.
    fn inline_some(&mut self, index: usize, calls: &[(Op<'c>, usize)]) -> Outcome<'c, bool> {
        let (program, caller) = (self.optimiser.program, self.functions[index]);
        let Progress { rounds, mut growth, .. } = self.progress[index];
        let mut chosen = Vec::new();
        for &(call, callee) in calls.iter().rev().filter(|_| rounds < MOST_ROUNDS) {
            let Some(summary) = &self.progress[callee].summary else { continue };
            let callee = self.functions[callee];
            let room = if summary.is_forced { MOST_FORCED_GROWTH } else { MOST_GROWTH };
            if growth + summary.size <= room
                // Each copy of a recursive function would bring its calls back.
                && (rounds == 0 || (!summary.is_recursive && program.has_layouts()))
                && summary.is_worth_it(program, call)
                && (call.kind() == Kind::Call || summary.can_be_handled)
                && (callee.body.blocks().nth(1).is_none() || can_be_flattened(caller, call))
                && legality::fits(callee, caller)
                && legality::share_personality(callee.op, caller.op)
            {
                growth += summary.size;
                chosen.push((call, callee));
            }
        }
        (self.progress[index].rounds, self.progress[index].growth) = (rounds + 1, growth);
        self.copy_all(caller, &chosen)?;
        Ok(!chosen.is_empty())
    }

    /// `calls` go from the last to the first.
    fn copy_all(&self, caller: &Function<'c>, calls: &[(Op<'c>, &Function<'c>)]) -> Outcome<'c> {
        if calls.is_empty() {
            return Ok(());
        }
        // A structured op has room for one block only.
        let branching = calls.iter().filter(|it| it.1.body.blocks().nth(1).is_some());
        let branching: hashbrown::HashSet<Op> = branching.map(|it| it.0).collect();
        self.optimiser.flatten(caller, |op| branching.contains(&op))?;
        calls
            .iter()
            .try_for_each(|&(call, callee)| copy_into(self.optimiser, caller, callee.op, call))?;
        prune(caller.body);
        self.optimiser.tidy(caller)
    }

    fn finish(&mut self, index: usize, calls: &[(Op<'c>, usize)]) -> Outcome<'c> {
        let (program, function) = (self.optimiser.program, self.functions[index]);
        let is_recursive = calls.iter().any(|&(_, callee)| !self.progress[callee].is_finished);
        let own_calls =
            Vec::from_iter(calls.iter().rev().filter(|it| it.1 == index).map(|it| it.0));
        unroll(self.optimiser, function, &own_calls)?;
        self.progress[index].summary = Summary::of(program, function, is_recursive);
        self.progress[index].is_finished = true;
        Ok(())
    }
}

/// Copies a small recursive function into itself, once. That halves its calls, each of which costs
/// a poll and spills, and a frame that LLVM cannot keep out of the base case.
fn unroll<'c>(
    optimiser: &Optimiser<'_, 'c>,
    function: &Function<'c>,
    calls: &[Op<'c>],
) -> Outcome<'c> {
    let has_room = |call: &Op| {
        call.kind() == Kind::Call
            && (call.block().parent() == function.op || function.body.blocks().nth(1).is_none())
    };
    if (1..=MOST_UNROLLED_CALLS).contains(&calls.len())
        && Summary::of(optimiser.program, function, true).is_some_and(|it| it.is_small())
        && calls.iter().all(has_room)
        && legality::fits(function, function)
    {
        let original = Builder::before(function.op).clone_op(function.op);
        calls.iter().try_for_each(|&call| copy_into(optimiser, function, original, call))?;
        original.erase();
    }
    Ok(())
}

fn copy_into<'c>(
    &Optimiser { program, keeps_frames, .. }: &Optimiser<'_, 'c>,
    caller: &Function<'c>,
    callee: Op<'c>,
    call: Op<'c>,
) -> Outcome<'c> {
    let [has_lines, caller_has_lines] = [callee, caller.op].map(|it| it.location().is_fused());
    let (invoke, mut throwing) = (Statepoint::of(call), Vec::new());
    let adapt = |copies: Vec<Op<'c>>| {
        throwing = invoke.map_or(Vec::new(), |_| handlers::throwing_calls(program, &copies));
        for (copy, original) in copies.into_iter().zip(callee.descendants()) {
            match (has_lines, caller_has_lines) {
                (true, _) => copy.set_location(original.location().inlined_at(call.location())),
                (false, false) if keeps_frames => {
                    let name = callee.symbol().and_then(Attribute::as_str).unwrap_or("?");
                    copy.set_location(original.location().named(name).inlined_at(call.location()));
                }
                (false, false) => copy.set_location(original.location()),
                // Its lines would be taken for the caller's.
                (false, true) => {}
            }
        }
    };
    let result = inline(callee, call, &arguments_of(call), caller.entry(), adapt);
    if let Some(invoke) = invoke {
        return handlers::finish(program, invoke, throwing, result);
    }
    call.replace_with(result);
    Ok(())
}
