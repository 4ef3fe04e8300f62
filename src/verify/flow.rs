//! A function as one graph of straight runs of ops, whatever regions it has.
//!
//! An op with regions ends a run. Unless more is known about it, its regions may then run in any
//! order and any number of times. Edges that a constant condition never takes are left out, and so
//! is all that only they lead to.

use cranelift_entity::{EntityRef, PrimaryMap};
use gc_mlir_dialects::ir::{Block, Op, Region, Value};
use hashbrown::HashMap;

use crate::{
    analysis::{DominatorTree, Edge, Graph, Node},
    place::constant_choice,
};

const RUN_ONE_REGION: [&str; 4] = ["affine.if", "scf.execute_region", "scf.if", "scf.index_switch"];

/// A moment in a preorder walk of the dominator tree, so each is later than all that dominate it.
/// Every run has one for its start, and then one for each op.
pub type Time = u32;

#[derive(Default)]
pub struct Run<'c> {
    /// The block that this is the start of.
    pub block: Option<Block<'c>>,
    /// The op with regions that this follows.
    pub after: Option<Op<'c>>,
    /// The op with regions that comes back here for each trip.
    repeated: Option<Op<'c>>,
    pub ops: Vec<Op<'c>>,
    pub start: Time,
}

impl<'c> Run<'c> {
    /// The values that are defined as it starts.
    pub fn defined(&self) -> impl Iterator<Item = Value<'c>> {
        let arguments = self.block.into_iter().flat_map(Block::arguments);
        arguments.chain(self.after.into_iter().flat_map(Op::results))
    }

    pub fn timed_ops(&self) -> impl DoubleEndedIterator<Item = (Time, Op<'c>)> {
        self.ops.iter().enumerate().map(|(index, &op)| (self.start + 1 + index as Time, op))
    }

    /// The time just past its last op.
    pub fn end(&self) -> Time {
        self.start + 1 + self.ops.len() as Time
    }
}

pub struct Flow<'c> {
    pub graph: Graph,
    pub runs: PrimaryMap<Node, Run<'c>>,
    /// The runs that can be reached, in the order of time.
    pub order: Vec<Node>,
    pub dominators: DominatorTree,
    /// For each edge that is a branch's, which of its successors it is.
    successors: Vec<Option<usize>>,
}

impl<'c> Flow<'c> {
    pub fn new(body: Region<'c>) -> Self {
        let mut builder = Builder::default();
        builder.start_of(body.entry().expect("it has a body"), None);
        while let Some((block, node, exit)) = builder.open.pop() {
            builder.read(block, node, exit);
        }
        let Builder { mut runs, ends, successors, .. } = builder;
        let graph = Graph::new(runs.len(), ends);
        let dominators = DominatorTree::new(&graph);
        let order: Vec<Node> = dominators.preorder().into_iter().map(|(node, _)| node).collect();
        order.iter().fold(1, |time, &node| {
            runs[node].start = time;
            runs[node].end()
        });
        Self { graph, runs, order, dominators, successors }
    }

    /// The run that a time belongs to.
    pub fn run_at(&self, time: Time) -> Node {
        self.order[self.order.partition_point(|&node| self.runs[node].start <= time) - 1]
    }

    /// The op at a time that is not the start of a run.
    pub fn op_at(&self, time: Time) -> Op<'c> {
        let run = &self.runs[self.run_at(time)];
        run.ops[(time - run.start - 1) as usize]
    }

    /// The branch that an edge leaves through, and which of its successors the edge is.
    pub fn branch(&self, edge: Edge) -> Option<(Op<'c>, usize)> {
        self.runs[self.graph.source(edge)].ops.last().copied().zip(self.successors[edge.index()])
    }

    /// The op with regions that an edge starts another trip of.
    pub fn repeats(&self, edge: Edge) -> Option<Op<'c>> {
        let [source, target] =
            [self.graph.source(edge), self.graph.target(edge)].map(|n| &self.runs[n]);
        target.repeated.filter(|_| source.start > target.start)
    }

    /// What an edge gives each argument of its block, where that is an operand of a branch.
    pub fn passed(&self, edge: Edge) -> Vec<Option<Value<'c>>> {
        let block = self.runs[self.graph.target(edge)].block;
        let mut passed = vec![None; block.map_or(0, |block| block.arguments().len())];
        if let Some((branch, successor)) = self.branch(edge).filter(|_| !passed.is_empty()) {
            let operands =
                branch.operands_at(branch.forwarded_operands(successor).unwrap_or_default());
            passed
                .iter_mut()
                .rev()
                .zip(operands.rev())
                .for_each(|(slot, value)| *slot = Some(value));
        }
        passed
    }
}

#[derive(Default)]
struct Builder<'c> {
    runs: PrimaryMap<Node, Run<'c>>,
    ends: Vec<(Node, Node)>,
    successors: Vec<Option<usize>>,
    starts: HashMap<Block<'c>, Node>,
    /// Blocks to read, each with its first run and with where control goes when it leaves its
    /// region.
    open: Vec<(Block<'c>, Node, Option<Node>)>,
}

impl<'c> Builder<'c> {
    fn start_of(&mut self, block: Block<'c>, exit: Option<Node>) -> Node {
        *self.starts.entry(block).or_insert_with(|| {
            let node = self.runs.push(Run { block: Some(block), ..Run::default() });
            self.open.push((block, node, exit));
            node
        })
    }

    fn connect(&mut self, source: Node, target: Node, successor: Option<usize>) {
        self.ends.push((source, target));
        self.successors.push(successor);
    }

    fn read(&mut self, block: Block<'c>, mut node: Node, exit: Option<Node>) {
        let mut last = None;
        for op in block.ops() {
            self.runs[node].ops.push(op);
            last = Some(op);
            if op.regions().any(|region| region.entry().is_some()) {
                node = self.structured(op, node);
            }
        }
        let Some(branch) = last.filter(|op| op.successors().len() > 0) else {
            return exit.into_iter().for_each(|exit| self.connect(node, exit, None));
        };
        let taken = constant_choice(branch);
        for (position, target) in branch.successors().enumerate() {
            if taken.is_none_or(|taken| taken == position) {
                let target = self.start_of(target, exit);
                self.connect(node, target, Some(position));
            }
        }
    }

    /// Leads from `before` through the regions of `op`, and returns the run that follows.
    fn structured(&mut self, op: Op<'c>, before: Node) -> Node {
        let after = self.runs.push(Run { after: Some(op), ..Run::default() });
        let entries: Vec<Block> = op.regions().filter_map(Region::entry).collect();
        if RUN_ONE_REGION.contains(&op.name().as_str()) {
            if entries.len() < op.regions().len() {
                self.connect(before, after, None);
            }
            entries.into_iter().for_each(|entry| self.enter(before, entry, after));
            return after;
        }
        let mut head = self.runs.push(Run { repeated: Some(op), ..Run::default() });
        let again = head;
        self.connect(before, head, None);
        // The first region of a while runs on every trip.
        let (always, optional) = entries.split_at(usize::from(op.is("scf.while")));
        for &entry in always {
            let next = self.runs.push(Run::default());
            self.enter(std::mem::replace(&mut head, next), entry, next);
        }
        self.connect(head, after, None);
        optional.iter().for_each(|&entry| self.enter(head, entry, again));
        after
    }

    fn enter(&mut self, from: Node, entry: Block<'c>, exit: Node) {
        let entry = self.start_of(entry, Some(exit));
        self.connect(from, entry, None);
    }
}
