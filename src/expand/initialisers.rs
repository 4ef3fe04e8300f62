//! Functions that make hundreds of objects one after another, as a module's initialiser does.
//!
//! LLVM's time grows faster than such a function, which runs once and gains nothing from it.

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::ir::Op;
use hashbrown::HashSet;

use crate::{
    graph::{DominatorTree, Node, components},
    model::{Flow, Function, Hook, Kind, Meaning, directives},
};

/// How many allocations outside loops may follow each other in an ordinary function.
const LONGEST_CHAIN: usize = 256;

/// If the function is one, returns the allocations that are to get no fast path, and has LLVM leave
/// it as it is unless it has a loop. It has at most `sites` allocations.
pub fn spare_llvm<'c>(function: &Function<'c>, sites: usize) -> HashSet<Op<'c>> {
    if sites <= LONGEST_CHAIN || !function.strategy.is_bundled(Hook::Allocate) {
        return HashSet::new();
    }
    let flow = Flow::of_runs(function.body);
    let (graph, tree) = (&flow.graph, DominatorTree::new(&flow.graph));
    let component = components(graph, |_| true);
    let loops =
        |run: Node| graph.successors(run).any(|it| component[it.index()] == component[run.index()]);
    let (mut found, mut chains) = (HashSet::new(), SecondaryMap::<Node, usize>::new());
    for run in graph.reverse_postorder() {
        let before = found.len();
        if !loops(run) {
            found.extend(flow.ops(run).filter(|op| op.kind() == Kind::Alloc));
        }
        chains[run] = tree.above(run).nth(1).map_or(0, |it| chains[it]) + found.len() - before;
    }
    if chains.values().all(|&chain| chain <= LONGEST_CHAIN) {
        return HashSet::new();
    }
    if !graph.nodes().any(loops) {
        directives::forbid_optimisation(function.op);
    }
    found
}
