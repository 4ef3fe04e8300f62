//! Strongly connected components, by Kosaraju's two searches.

use cranelift_entity::EntityRef;

use super::{DepthFirst, Graph, Node};

/// Names the component of each node, in the graph that is left of the `included` nodes. Two nodes
/// have the same component exactly when a cycle of included nodes runs through both.
pub fn components(graph: &Graph, included: impl Fn(Node) -> bool) -> Vec<Option<Node>> {
    // The search needs a root that reaches everything, so all nodes shift up by one.
    let shifted = |node: Node| Node::new(node.index() + 1);
    let inner = (graph.edges())
        .map(|edge| (graph.source(edge), graph.target(edge)))
        .filter(|&(source, target)| included(source) && included(target))
        .map(|(source, target)| (shifted(source), shifted(target)));
    let from_root = graph.nodes().map(|node| (Node::ROOT, shifted(node)));
    let rooted = Graph::new(graph.node_count() + 1, from_root.chain(inner).collect());

    let mut component = vec![None; graph.node_count()];
    let mut open = Vec::new();
    for leader in DepthFirst::new(&rooted).postorder.iter().rev().skip(1) {
        let leader = Node::new(leader.index() - 1);
        open.push(leader);
        while let Some(node) = open.pop() {
            if included(node) && component[node.index()].is_none() {
                component[node.index()] = Some(leader);
                open.extend(graph.predecessors(node));
            }
        }
    }
    component
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::testing::any_graph;

    proptest! {
        #[test]
        fn nodes_share_a_component_when_they_reach_each_other(graph in any_graph(), mask: u16) {
            let included = |node: Node| mask >> node.index() & 1 == 1;
            let rest = graph.filtered(|e| included(graph.source(e)) && included(graph.target(e)));
            let reaches = |a: Node, b: Node| rest.reachable_from([a])[b.index()];
            let found = components(&graph, included);
            for a in graph.nodes() {
                prop_assert_eq!(found[a.index()].is_some(), included(a));
                for b in graph.nodes().filter(|&b| included(a) && included(b)) {
                    let together = found[a.index()] == found[b.index()];
                    prop_assert_eq!(together, reaches(a, b) && reaches(b, a));
                }
            }
        }
    }
}
