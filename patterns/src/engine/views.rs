//! Groups the classes that are views of one address, under different types.

use egg::{Id, Language};

use super::EGraph;
use crate::term::Operator;

/// For each node, one number that it shares with all that casts connect it to.
pub fn families(graph: &EGraph) -> Vec<usize> {
    let mut leaders: Vec<usize> =
        (0..graph.nodes().len()).map(|node| graph.find(Id::from(node)).into()).collect();
    for (node, term) in graph.nodes().iter().enumerate() {
        if term.operator == Operator::Cast {
            let [cast, operand] =
                [node, term.children()[0].into()].map(|n| leader(&mut leaders, n));
            leaders[cast] = operand;
        }
    }
    (0..leaders.len()).map(|node| leader(&mut leaders, node)).collect()
}

fn leader(leaders: &mut [usize], mut node: usize) -> usize {
    while leaders[node] != node {
        leaders[node] = leaders[leaders[node]];
        node = leaders[node];
    }
    node
}
