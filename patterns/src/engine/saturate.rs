//! Applies rules until they teach nothing new.
//!
//! egg's own runner matches everything, applies, and rebuilds, so a fact would cross one statepoint
//! in each round and a chain would take quadratic time. Here each node is matched in the order of
//! its creation, operands first, and sees what was applied before it. A later round looks again at
//! just the nodes near a class that has changed.

use egg::Id;

use super::{EGraph, Rules, Settings, ValueId, index::Summary, matching::apply};

const MOST_ROUNDS: usize = 16;

/// A rule that taught something new.
#[derive(Clone, Copy, Debug)]
pub struct Firing {
    /// Its index among the rules.
    pub rule: usize,
    /// The value that it matched, or from which the matched term was made.
    pub value: ValueId,
}

/// `origins` has a value for each node, and `spare` more nodes may be added. Returns what fired,
/// and whether the budget ran out.
pub fn saturate(
    graph: &mut EGraph,
    mut origins: Vec<ValueId>,
    spare: usize,
    settings: Settings,
) -> (Vec<Firing>, bool) {
    let Rules { all: rules, index, .. } = settings.rules;
    let most_nodes = graph.nodes().len().saturating_add(spare);
    let (mut firings, mut settled) = (Vec::new(), Vec::new());
    for _ in 0..MOST_ROUNDS {
        let (mut node, mut changed) = (0, Vec::new());
        while node < graph.nodes().len() && graph.nodes().len() <= most_nodes {
            if settled.get(node) != Some(&true) {
                let (mut summary, mut start) = (Summary::of(graph, node.into()), 0);
                while let Some(rule) = index.next(start, &summary) {
                    if apply(graph, &rules[rule], node.into(), settings.promises) {
                        firings.push(Firing { rule, value: origins[node] });
                        changed.push(Id::from(node));
                        summary = Summary::of(graph, node.into());
                    }
                    start = rule + 1;
                }
                origins.resize(graph.nodes().len(), origins[node]);
            }
            node += 1;
        }
        if graph.number_of_classes() < graph.nodes().len() && !changed.is_empty() {
            graph.analysis.united.clear();
            graph.rebuild();
            changed.append(&mut graph.analysis.united);
        }
        if graph.nodes().len() > most_nodes {
            break;
        } else if changed.is_empty() {
            return (firings, false);
        }
        settled = far_from(graph, changed, index.depth);
    }
    (firings, true)
}

/// For each node, whether it is more than `depth` operators above every class in `changed`.
fn far_from(graph: &EGraph, mut changed: Vec<Id>, depth: usize) -> Vec<bool> {
    let (mut far, mut visited) =
        (vec![true; graph.nodes().len()], vec![false; graph.nodes().len()]);
    for _ in 0..=depth {
        let mut above = Vec::new();
        for node in changed {
            far[usize::from(node)] = false;
            if !std::mem::replace(&mut visited[usize::from(graph.find(node))], true) {
                above.extend(graph[node].parents());
            }
        }
        changed = above;
    }
    far
}
