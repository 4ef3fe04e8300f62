//! Gives polls their deopt state.
//!
//! A state describes a point from which the runtime can resume. That stays true until the program
//! does something observable, so a poll may take a state that every path reaches it through with no
//! side effect in between.
//!
//! That is dominance, in a graph whose root has an edge to the point behind each side effect. One
//! dominator tree therefore answers for all polls.

use std::iter::successors;

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::ir::{Builder, Op};
use hashbrown::HashMap;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    graph::{DominatorTree, Graph, Node},
    model::{Build, Flow, Function, Kind, Meaning, attr},
};

/// The `gc.deopt_state` or the side effect that is the last on every way to a point, if one is.
type Last<'c> = Option<Op<'c>>;

/// Replaces each of `polls` with one that has a state.
pub fn attach<'c>(function: &Function<'c>, polls: &mut [Op<'c>]) -> Outcome<'c> {
    let ahead = last_ahead(&Flow::of_runs(function.body));
    for poll in polls.iter_mut().filter(|poll| ahead.contains_key(*poll)) {
        // The values of a state in a region that has been left are out of sight.
        let around = successors(Some(poll.block()), |it| {
            Some(it.parent()).filter(|&op| op != function.op).map(Op::block)
        });
        let is_hidden = |op: &Op<'c>| {
            op.kind() == Kind::DeoptState
                && !around.clone().any(|it| it.region() == op.block().region())
        };
        let last = successors(ahead[poll], |op| *ahead.get(op)?).find(|op| !is_hidden(op));
        let Some(state) = last.filter(|op| op.kind() == Kind::DeoptState) else {
            // Where ways meet, a structured op that holds an effect can still be named.
            let holders = around.map(|block| block.parent()).filter(|&op| op != function.op);
            let mut holders = holders.filter(|op| op.descendants().any(is_observable));
            return Err(refusal(function, *poll, last.or_else(|| holders.next())));
        };
        let replacement =
            Builder::before(*poll).perform(Kind::Poll, &Vec::from_iter(state.operands()));
        replacement.mark(attr::HAS_DEOPT);
        std::mem::replace(poll, replacement).erase();
    }
    Ok(())
}

fn refusal<'c>(function: &Function<'c>, poll: Op<'c>, effect: Last<'c>) -> Diagnostic<'c> {
    let name = function.strategy.name;
    let message = format!("a poll goes here, and strategy \"{name}\" needs deopt state for it");
    let help = "put a gc.deopt_state ahead of this op, with no side effect on any path between";
    let error = Diagnostic::error(poll.location(), message, help);
    effect.into_iter().fold(error, |error, op| {
        error.with_note(op.location(), "no state follows this side effect")
    })
}

fn is_observable(op: Op) -> bool {
    !op.row().is_repeatable && op.may_write()
}

/// What is last ahead of each poll and each state that can run.
fn last_ahead<'c>(flow: &Flow<'c>) -> HashMap<Op<'c>, Last<'c>> {
    let counts = |op: &Op| op.kind() == Kind::DeoptState || is_observable(*op);
    let [start_of, end_of] = [1, 2].map(|side| move |run: Node| Node::new(2 * run.index() + side));
    let mut own = SecondaryMap::<Node, Last>::new();
    let mut edges = vec![(Node::ROOT, start_of(Node::ROOT))];
    for run in flow.graph.nodes() {
        own[end_of(run)] = flow.ops(run).filter(counts).last();
        let has_effect = flow.ops(run).any(is_observable);
        edges.push((if has_effect { Node::ROOT } else { start_of(run) }, end_of(run)));
        edges.extend(flow.graph.successors(run).map(|next| (end_of(run), start_of(next))));
    }
    let graph = Graph::new(1 + 2 * flow.graph.node_count(), edges);
    for (point, dominator) in DominatorTree::new(&graph).top_down() {
        own[point] = own[point].or(own[dominator]);
    }
    let mut ahead = HashMap::new();
    for run in flow.graph.nodes() {
        flow.ops(run).fold(own[start_of(run)], |last, op| {
            ahead.extend(matches!(op.kind(), Kind::Poll | Kind::DeoptState).then_some((op, last)));
            Some(op).filter(counts).or(last)
        });
    }
    ahead
}
