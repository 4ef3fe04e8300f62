//! Checks that a thread soon has a chance to stop: in every loop and every recursion, and where work
//! is bounded, within that bound.
//!
//! Work is counted in trips of loops and in calls, along the longest way that passes no poll.

mod outline;
mod trips;

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::ir::Op;
use hashbrown::{HashMap, HashSet};
pub use outline::Outline;

use crate::{
    diagnostic::Diagnostic,
    graph::{Graph, Node, callees_first, components},
    model::{Function, Linkage, Program, most_work},
};

const HELP: &str =
    "run --gc-place-safepoints, add a gc.poll, or use a strategy with `polls = false`";

/// The faults of each function. One that promises nothing has no outline.
pub fn check<'c>(
    program: &Program<'c>,
    mut outlines: Vec<Option<Outline<'c>>>,
) -> Vec<Vec<Diagnostic<'c>>> {
    // A call counts for what its callee does, if it is sure to reach a body that is checked here.
    let functions = program.functions.iter().zip(&outlines).enumerate();
    let known = functions.filter(|(_, (it, outline))| {
        outline.as_ref().is_some_and(|it| it.counts_calls) && Linkage::of(it.op).is_exact()
    });
    let known: HashMap<Op, usize> =
        known.map(|(number, (function, _))| (function.op, number)).collect();
    let callee = |call: Op<'c>| known.get(&program.callee(call)?).copied();

    let returns = return_unpolled(&outlines, &callee);
    for run in outlines.iter_mut().flatten().flat_map(|outline| outline.runs.values_mut()) {
        let polls = |&call: &Op<'c>| awaited(call, &callee, &returns).is_some();
        if let Some(last) = run.calls.iter().position(polls) {
            run.calls.truncate(last + 1);
            run.polls = true;
        }
    }
    // The calls that a function may make before it polls.
    let mut early = Vec::new();
    for (caller, outline) in outlines.iter().enumerate() {
        let Some(outline) = outline else { continue };
        let reached = outline.unpolled().reachable_from([Node::ROOT]);
        let calls =
            outline.runs.iter().filter(|it| reached[it.0.index()]).flat_map(|it| &it.1.calls);
        early.extend(calls.filter_map(|&call| Some((call, caller, callee(call)?))));
    }
    let mut faults = Vec::from_iter(outlines.iter().map(|_| Vec::new()));
    let ends = early.iter().map(|&(_, caller, callee)| (Node::new(caller), Node::new(callee)));
    let component = components(&Graph::new(outlines.len(), ends.collect()), |_| true);
    for &(call, caller, _) in early.iter().filter(|call| component[call.1] == component[call.2]) {
        let message = "a thread can go around this recursion without ever reaching a safepoint";
        let help = "remove gc.inferred_leaf and gc.placed, and run --gc-place-safepoints again";
        faults[caller].push(Diagnostic::error(call.location(), message, help));
    }

    // The work before a function's first poll needs only that of its early callees. Its loops may
    // call any, so they are judged in a second round.
    let mut works = vec![0u128; outlines.len()];
    let order = callees_first(outlines.len(), early.iter().map(|call| (call.1, call.2)));
    for (turn, &number) in order.iter().chain(&order).enumerate() {
        let Some(outline) = &outlines[number] else { continue };
        let of_call = |call| 1 + callee(call).map_or(0, |callee| works[callee]);
        let (work, found) = outline.judge(&program.functions[number], of_call);
        works[number] = work;
        faults[number].extend(found.into_iter().filter(|_| turn >= order.len()));
    }
    faults
}

/// The callee that must return unpolled for `call` to, if it is not known to. An invoke goes on even
/// if its callee throws before it polls.
fn awaited<'c>(
    call: Op<'c>,
    callee: &impl Fn(Op<'c>) -> Option<usize>,
    returns: &[bool],
) -> Option<usize> {
    callee(call).filter(|&callee| !returns[callee] && call.successors().len() == 0)
}

/// Which functions can return without a poll. A search that comes to a call waits for its callee.
fn return_unpolled<'c>(
    outlines: &[Option<Outline<'c>>],
    callee: &impl Fn(Op<'c>) -> Option<usize>,
) -> Vec<bool> {
    let (mut returns, mut waiting) =
        (vec![false; outlines.len()], vec![Vec::new(); outlines.len()]);
    let mut open = Vec::from_iter((0..outlines.len()).map(|function| (function, Node::ROOT, 0)));
    let mut seen = HashSet::new();
    while let Some((function, run, next)) = open.pop() {
        let Some(Outline { flow, runs, .. }) = &outlines[function] else { continue };
        if let Some(&call) = runs[run].calls.get(next) {
            let list =
                awaited(call, callee, &returns).map_or(&mut open, |callee| &mut waiting[callee]);
            list.push((function, run, next + 1));
        } else if !runs[run].polls {
            if flow.returns(run) {
                returns[function] = true;
                open.append(&mut waiting[function]);
            }
            let onward = flow.graph.successors(run).filter(|&run| seen.insert((function, run)));
            open.extend(onward.map(|run| (function, run, 0)));
        }
    }
    returns
}

impl<'c> Outline<'c> {
    /// The most work before the first poll, and the function's faults. Work that has been reported
    /// counts for nothing further out.
    fn judge(
        &self,
        function: &Function<'c>,
        of_call: impl Fn(Op<'c>) -> u128,
    ) -> (u128, Vec<Diagnostic<'c>>) {
        let (graph, free) = (&self.flow.graph, self.unpolled());
        let limit = most_work(function.strategy.counted_loop_trip_width);
        let (order, mut ranks) = (graph.reverse_postorder(), SecondaryMap::<Node, usize>::new());
        order.iter().enumerate().for_each(|(rank, &run)| ranks[run] = rank);
        let trips = |edge| self.trips.get(&edge).copied().filter(|&trips| trips <= limit);
        let is_free = |edge| !self.runs[graph.source(edge)].polls;
        let goes_back = |edge| ranks[graph.target(edge)] <= ranks[graph.source(edge)];
        let mut back_edges =
            Vec::from_iter(graph.edges().filter(|&it| is_free(it) && goes_back(it)));
        let on_cycles = |rest: &Graph| {
            let component = components(rest, |_| true);
            let of = move |run: Node| component[run.index()];
            move |edge| of(graph.source(edge)).filter(|&it| of(graph.target(edge)) == Some(it))
        };
        let fault =
            |edge, message| Diagnostic::error(self.flow.looping(edge).location(), message, HELP);

        let cycle = on_cycles(&graph.filtered(|it| is_free(it) && trips(it).is_none()));
        let (endless, mut seen) =
            (back_edges.iter().filter(|&&it| trips(it).is_none()), HashSet::new());
        let endless = endless.filter(|&&edge| cycle(edge).is_some_and(|it| seen.insert(it)));
        let message = "a thread can go around this loop without ever reaching a safepoint";
        let mut faults = Vec::from_iter(endless.map(|&edge| fault(edge, message.to_owned())));
        if !function.strategy.bounds_work() {
            return (0, faults);
        }

        // The most work to the end of each of `runs`, from the start of the first. To enter a loop
        // is to make all its trips but the last.
        let longest = |runs: &[Node], loops: &SecondaryMap<Node, u128>| {
            let mut ends = HashMap::<Node, u128>::new();
            for &run in runs {
                let before = free.predecessors(run).filter_map(|it| ends.get(&it)).max();
                let before = before.map(|work| work + loops[run]).or((run == runs[0]).then_some(0));
                let own: u128 = self.runs[run].calls.iter().map(|&it| of_call(it)).sum();
                ends.extend(before.map(|work| (run, work + own)));
            }
            ends
        };
        let (cycle, mut loops) = (on_cycles(&free), SecondaryMap::<Node, u128>::new());
        back_edges.sort_by_key(|&edge| !ranks[graph.target(edge)]);
        let excess =
            |what, work| format!("this {what} may make {work} trips and calls without a poll");
        let excess = |what, work| format!("{}, but {limit} is the bound", excess(what, work));
        for edge in back_edges {
            let Some(trips) = cycle(edge).and(trips(edge)) else { continue };
            let (latch, header) = (graph.source(edge), graph.target(edge));
            let (mut body, mut open) = (HashSet::<Node>::from([header]), vec![latch]);
            while let Some(run) = open.pop() {
                open.extend(body.insert(run).then(|| free.predecessors(run)).into_iter().flatten());
            }
            let mut body: Vec<Node> = body.into_iter().collect();
            body.sort_unstable_by_key(|&run| ranks[run]);
            let trip = longest(&body, &loops).get(&latch).map_or(0, |work| work + 1);
            match trips.saturating_mul(trip) {
                work if work <= limit => loops[header] = loops[header].max(work),
                work => faults.push(fault(edge, excess("loop", work))),
            }
        }
        let work = longest(&order, &loops).into_values().max().unwrap_or(0);
        if work > limit && self.counts_calls {
            faults.push(Diagnostic::error(function.op.location(), excess("function", work), HELP));
        }
        (if work > limit { 0 } else { work }, faults)
    }
}
