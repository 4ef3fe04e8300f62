//! The control-flow graph of a region.

use cranelift_entity::{EntityRef, PrimaryMap};
use gc_mlir_dialects::ir::{Block, Op, Region};
use hashbrown::HashMap;

use crate::analysis::{DepthFirst, Edge, Graph, Node};

/// The blocks of a region as nodes, in the order of the text, as they were when this was made.
pub struct Cfg<'c> {
    pub graph: Graph,
    pub blocks: PrimaryMap<Node, Block<'c>>,
}

impl<'c> Cfg<'c> {
    /// The graph of a region that has at least one block.
    pub fn new(region: Region<'c>) -> Self {
        let blocks: PrimaryMap<Node, _> = region.blocks().collect();
        let nodes: HashMap<Block, Node> = blocks.iter().map(|(n, &block)| (block, n)).collect();
        let mut edges = Vec::with_capacity(blocks.len() * 2);
        for (node, block) in &blocks {
            let targets = block.terminator().into_iter().flat_map(Op::successors);
            edges.extend(targets.map(|target| (node, nodes[&target])));
        }
        Self { graph: Graph::new(blocks.len(), edges), blocks }
    }

    /// Erases the unreachable blocks of `region`. Returns the graph of the rest, and their nodes in
    /// an order in which definitions precede uses.
    pub fn pruned(region: Region<'c>) -> (Self, Vec<Node>) {
        loop {
            let cfg = Self::new(region);
            let mut order = DepthFirst::new(&cfg.graph).postorder;
            if order.len() == cfg.blocks.len() {
                order.reverse();
                return (cfg, order);
            }
            let reached = cfg.graph.reachable_from([Node::ROOT]);
            let dead = cfg.blocks.iter().filter(|(node, _)| !reached[node.index()]);
            Block::erase_all(&dead.map(|(_, &block)| block).collect::<Vec<_>>());
        }
    }

    /// The terminator that an edge leaves through, and which of its successors the edge is.
    pub fn branch(&self, edge: Edge) -> (Op<'c>, usize) {
        let source = self.graph.source(edge);
        let terminator = self.blocks[source].terminator().expect("it has an edge");
        let first = self.graph.outgoing(source)[0];
        (terminator, edge.index() - first.index())
    }
}
