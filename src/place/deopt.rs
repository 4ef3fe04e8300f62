//! Gives polls their deopt state.
//!
//! A state describes a point from which the runtime can resume. That stays true until the program
//! does something observable, so a poll may take a state that every path reaches it through with no
//! side effect in between.
//!
//! That is dominance, in a graph whose root has an edge to the point behind each side effect. One
//! dominator tree for each region therefore answers for all polls.

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::ir::{Builder, NewOp, Op, Region};
use hashbrown::{HashMap, HashSet};

use super::flow::Flow;
use crate::{
    analysis::{DominatorTree, Graph, Node},
    diagnostic::{Diagnostic, Outcome},
    program::Function,
};

/// What holds at a point.
#[derive(Clone, Copy, Default)]
enum State<'c> {
    #[default]
    Missing,
    /// This `gc.deopt_state` is good.
    Fresh(Op<'c>),
    /// This op has a side effect, and no state has followed it.
    SpoiledBy(Op<'c>),
}

/// Replaces each of `polls` with one that has a state.
pub fn attach<'c>(function: &Function<'c>, polls: &mut [Op<'c>]) -> Outcome<'c> {
    let mut finder = Finder { effects: side_effects(function.op), at_polls: HashMap::new() };
    let mut open = vec![(function.body, State::Missing)];
    while let Some((region, incoming)) = open.pop() {
        finder.visit(region, incoming, &mut open);
    }
    for poll in polls {
        // A poll that cannot run is not found, and needs nothing.
        let Some(&found) = finder.at_polls.get(poll) else { continue };
        let State::Fresh(state) = found else {
            return Err(refusal(function, *poll, found));
        };
        let replacement = Builder::before(*poll).create(NewOp {
            operands: &Vec::from_iter(state.operands()),
            attributes: &[("has_deopt", poll.context().unit())],
            ..NewOp::named("gc.poll")
        });
        std::mem::replace(poll, replacement).erase();
    }
    Ok(())
}

fn refusal<'c>(function: &Function<'c>, poll: Op<'c>, found: State<'c>) -> Diagnostic<'c> {
    let name = function.strategy.name;
    let message = format!("a poll goes here, and strategy \"{name}\" needs deopt state for it");
    let help = "put a gc.deopt_state ahead of this op, with no side effect on any path between";
    let error = Diagnostic::error(poll.location(), message, help);
    match found {
        State::SpoiledBy(op) => error.with_note(op.location(), "no state follows this side effect"),
        _ => error,
    }
}

/// The ops that have a side effect, or hold one that does.
fn side_effects(function: Op<'_>) -> HashSet<Op<'_>> {
    let mut effects = HashSet::new();
    for mut op in function.descendants().filter(|&op| is_observable(op)) {
        while op != function && effects.insert(op) {
            op = op.block().parent();
        }
    }
    effects
}

/// Stopping, allocating, reading an address and keeping an object alive can all be done again.
fn is_observable(op: Op) -> bool {
    const HARMLESS: [&str; 6] =
        ["gc.address", "gc.alloc", "gc.assume", "gc.from_address", "gc.keep_alive", "gc.poll"];
    !HARMLESS.contains(&op.name().as_str()) && op.may_write()
}

struct Finder<'c> {
    effects: HashSet<Op<'c>>,
    at_polls: HashMap<Op<'c>, State<'c>>,
}

impl<'c> Finder<'c> {
    /// What `op` makes of the state, if it changes it.
    fn change(&self, op: Op<'c>) -> Option<State<'c>> {
        match op.is("gc.deopt_state") {
            true => Some(State::Fresh(op)),
            false => self.effects.contains(&op).then_some(State::SpoiledBy(op)),
        }
    }

    fn visit(
        &mut self,
        region: Region<'c>,
        incoming: State<'c>,
        inner: &mut Vec<(Region<'c>, State<'c>)>,
    ) {
        let Some(flow) = Flow::new(region) else { return };
        let at_starts = self.at_block_starts(&flow, incoming);
        for (node, block) in &flow.blocks {
            let mut state = at_starts[start_of(node)];
            for op in block.ops() {
                if op.is("gc.poll") {
                    self.at_polls.insert(op, state);
                }
                let after = self.change(op).unwrap_or(state);
                // Any other op may run a region after one of its own side effects.
                let entered = if runs_one_region_once(op) { state } else { after };
                inner.extend(op.regions().map(|region| (region, entered)));
                state = after;
            }
        }
    }

    fn at_block_starts(
        &self,
        flow: &Flow<'c>,
        incoming: State<'c>,
    ) -> SecondaryMap<Node, State<'c>> {
        let mut made = SecondaryMap::<Node, Option<State>>::new();
        made[start_of(Node::ROOT)] = Some(incoming);
        let mut edges = vec![(Node::ROOT, start_of(Node::ROOT))];
        for (node, block) in &flow.blocks {
            made[end_of(node)] = block.ops().filter_map(|op| self.change(op)).last();
            let has_effect = block.ops().any(|op| self.effects.contains(&op));
            edges.push((if has_effect { Node::ROOT } else { start_of(node) }, end_of(node)));
            edges.extend(flow.graph.successors(node).map(|next| (end_of(node), start_of(next))));
        }
        edges.sort_by_key(|edge| edge.0);
        let graph = Graph::new(1 + 2 * flow.blocks.len(), edges);
        let mut states = SecondaryMap::new();
        for (point, dominator) in DominatorTree::new(&graph).top_down() {
            states[point] = made[point].unwrap_or(states[dominator]);
        }
        states
    }
}

fn runs_one_region_once(op: Op) -> bool {
    matches!(op.name().as_str(), "affine.if" | "scf.execute_region" | "scf.if" | "scf.index_switch")
}

fn start_of(block: Node) -> Node {
    Node::new(2 * block.index() + 1)
}

fn end_of(block: Node) -> Node {
    Node::new(2 * block.index() + 2)
}
