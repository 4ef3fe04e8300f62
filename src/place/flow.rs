//! The ways that control can take through a region.

use cranelift_entity::{EntityRef, PrimaryMap};
use gc_mlir_dialects::ir::{Block, Op, Region};
use hashbrown::HashMap;

use crate::analysis::{Edge, Graph, Node};

/// The graph of the blocks that can run. A branch on a constant has only the edge that it takes.
///
/// Nodes are numbered breadth first, so each comes after its dominators.
pub struct Flow<'c> {
    pub graph: Graph,
    pub blocks: PrimaryMap<Node, Block<'c>>,
    /// The terminator that each edge leaves through, and which of its successors the edge is.
    pub branches: PrimaryMap<Edge, (Op<'c>, usize)>,
    nodes: HashMap<Block<'c>, Node>,
}

impl<'c> Flow<'c> {
    /// None if the region is empty.
    pub fn new(region: Region<'c>) -> Option<Self> {
        let mut blocks = PrimaryMap::from_iter([region.entry()?]);
        let mut nodes = HashMap::from([(blocks[Node::ROOT], Node::ROOT)]);
        let (mut ends, mut branches) = (Vec::new(), PrimaryMap::new());
        for node in (0..).map(Node::new) {
            let Some(block) = blocks.get(node) else { break };
            let Some(branch) = block.terminator() else { continue };
            let taken = constant_choice(branch);
            for (position, target) in branch.successors().enumerate() {
                if taken.is_none_or(|taken| taken == position) {
                    ends.push((node, *nodes.entry(target).or_insert_with(|| blocks.push(target))));
                    branches.push((branch, position));
                }
            }
        }
        Some(Self { graph: Graph::new(blocks.len(), ends), blocks, branches, nodes })
    }

    /// None for a block of another region, or one that cannot run.
    pub fn node_of(&self, block: Block<'c>) -> Option<Node> {
        self.nodes.get(&block).copied()
    }

    /// The block that always follows `node`, and follows nothing else.
    pub fn sequel(&self, node: Node) -> Option<Node> {
        let next = self.graph.successors(node).next()?;
        let exclusive = self.graph.successors(node).all(|other| other == next)
            && self.graph.predecessors(next).all(|other| other == node);
        exclusive.then_some(next)
    }
}

/// Whether `op` takes its first successor if its first operand is true, and otherwise its second.
pub fn is_two_way(op: Op) -> bool {
    matches!(op.name().as_str(), "cf.cond_br" | "llvm.cond_br")
}

/// Whether `op` compares its first operand with the values of its cases.
pub fn is_switch(op: Op) -> bool {
    matches!(op.name().as_str(), "cf.switch" | "llvm.switch")
}

pub fn constant_choice(branch: Op) -> Option<usize> {
    let selector = (is_two_way(branch) || is_switch(branch)).then(|| branch.operand(0))?;
    let constant = selector.defining_op().filter(|op| op.traits().constant)?.inherent("value")?;
    let value = constant.as_integer()?;
    if is_two_way(branch) {
        return Some(usize::from(value == 0));
    }
    let cases = (1..branch.successors().len()).map(|case| branch.case_value(case)?.as_integer());
    let cases: Vec<i64> = cases.collect::<Option<_>>()?;
    Some(cases.iter().position(|&case| case == value).map_or(0, |case| case + 1))
}
