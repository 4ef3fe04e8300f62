//! The ways that control can take, and the values that go along them.

use std::iter::successors;

use cranelift_entity::{EntityRef, PrimaryMap};
use gc_mlir_dialects::ir::{Block, Op, Region, Value};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Kind, Meaning, constant_integer};
use crate::graph::{Edge, Graph, Node};

/// Where a straight run of ops starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Start<'c> {
    Block(Block<'c>),
    /// Behind an op with regions.
    After(Op<'c>),
}

/// A graph of the straight runs of ops that can be reached, as they were when it was made.
///
/// Nodes are numbered breadth first, so each comes after its dominators. Edges are in the order of
/// their sources.
pub struct Flow<'c> {
    pub graph: Graph,
    /// The block that each run is in.
    pub blocks: PrimaryMap<Node, Block<'c>>,
    starts: PrimaryMap<Node, Start<'c>>,
    /// The op with regions that ends a run, unless the block's terminator does.
    ends: HashMap<Node, Op<'c>>,
    /// For each edge of a branch, which of its successors it is.
    arms: PrimaryMap<Edge, Option<usize>>,
    nodes: HashMap<Start<'c>, Node>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Blocks,
    Runs,
}

impl<'c> Flow<'c> {
    /// The view for editing: each block of a region that has one is a run, with all its edges.
    pub fn of_blocks(region: Region<'c>) -> Self {
        Self::new(region, View::Blocks)
    }

    /// The view of what runs. An op with regions ends a run, and control goes on inside it. A branch
    /// on a constant has only the edge that it takes.
    pub fn of_runs(region: Region<'c>) -> Self {
        Self::new(region, View::Runs)
    }

    fn new(region: Region<'c>, view: View) -> Self {
        let entry = Start::Block(region.entry().expect("it has a block"));
        let count = region.blocks().count();
        let (mut starts, mut nodes) =
            (PrimaryMap::with_capacity(count), HashMap::with_capacity(count));
        nodes.insert(entry, starts.push(entry));
        let (mut blocks, mut arms) =
            (PrimaryMap::with_capacity(count), PrimaryMap::with_capacity(2 * count));
        let (mut ends, mut edges) = (HashMap::new(), Vec::with_capacity(2 * count));
        for node in (0..).map(Node::new) {
            let Some(&start) = starts.get(node) else { break };
            let block = match start {
                Start::Block(block) => block,
                Start::After(op) => op.block(),
            };
            blocks.push(block);
            let mut connect = |target: Start<'c>, arm| {
                edges.push((node, *nodes.entry(target).or_insert_with(|| starts.push(target))));
                arms.push(arm);
            };
            let opened = || start.ops().find(|op| op.regions().any(has_code));
            if let Some(op) = (view == View::Runs).then(opened).flatten() {
                ends.insert(node, op);
                ways_on(op, None).into_iter().for_each(|way| connect(way, None));
            } else if let Some(branch) = block.terminator().filter(|op| op.successors().len() > 0) {
                let taken = (view == View::Runs).then(|| constant_choice(branch)).flatten();
                for (arm, target) in branch.successors().enumerate() {
                    if taken.is_none_or(|taken| taken == arm) {
                        connect(Start::Block(target), Some(arm));
                    }
                }
            } else if block.region() != region {
                let ways = ways_on(block.parent(), Some(block.region()));
                ways.into_iter().for_each(|way| connect(way, None));
            }
        }
        Self { graph: Graph::new(starts.len(), edges), blocks, starts, ends, arms, nodes }
    }

    /// The run that a block starts with, if that can be reached.
    pub fn node_of(&self, block: Block<'c>) -> Option<Node> {
        self.nodes.get(&Start::Block(block)).copied()
    }

    pub fn ops(&self, node: Node) -> impl Iterator<Item = Op<'c>> + use<'c> {
        let (end, mut is_past) = (self.ends.get(&node).copied(), false);
        self.starts[node]
            .ops()
            .take_while(move |&op| !std::mem::replace(&mut is_past, Some(op) == end))
    }

    /// The op that ends a run.
    pub fn last(&self, node: Node) -> Op<'c> {
        let end = self.ends.get(&node).copied();
        end.or_else(|| self.blocks[node].terminator()).expect("a block has a terminator")
    }

    /// The values that are defined as a run starts.
    pub fn defined(&self, node: Node) -> SmallVec<[Value<'c>; 4]> {
        match self.starts[node] {
            Start::Block(block) => block.arguments().collect(),
            Start::After(op) => op.results().collect(),
        }
    }

    /// Every op of `function`, in the order of the text, with its run if it can be reached.
    pub fn locate(&self, function: Op<'c>) -> impl Iterator<Item = (Op<'c>, Option<Node>)> {
        let (mut current, mut resumed) =
            ((self.blocks[Node::ROOT], Some(Node::ROOT)), HashMap::new());
        function.descendants().map(move |op| {
            let block = op.block();
            if block != current.0 {
                current =
                    (block, resumed.get(&block).copied().unwrap_or_else(|| self.node_of(block)));
            }
            if op.regions().any(has_code) {
                resumed.insert(block, self.nodes.get(&Start::After(op)).copied());
            }
            (op, current.1)
        })
    }

    /// Whether the function returns at the end of a run.
    pub fn returns(&self, node: Node) -> bool {
        self.graph.outgoing(node).is_empty() && self.last(node).kind() != Kind::Unreachable
    }

    /// Which successor of its branch an edge is. It has none if it enters or leaves a region.
    pub fn arm(&self, edge: Edge) -> Option<usize> {
        self.arms[edge]
    }

    /// The terminator and the [`Self::arm`] of an edge that has one.
    pub fn branch(&self, edge: Edge) -> (Op<'c>, usize) {
        let branch = self.blocks[self.graph.source(edge)].terminator();
        branch.zip(self.arms[edge]).expect("it is the edge of a branch")
    }

    /// The branch of a back edge, or else the op with regions that it starts another trip of.
    pub fn looping(&self, edge: Edge) -> Op<'c> {
        let latch = self.graph.source(edge);
        if self.arms[edge].is_some() { self.last(latch) } else { self.blocks[latch].parent() }
    }

    /// Whether a back edge is a loop's. An op that does not say how it runs its regions is taken not
    /// to run long.
    pub fn is_loop(&self, edge: Edge) -> bool {
        let op = self.looping(edge);
        self.arms[edge].is_some() || op.traits().loop_like || op.region_successors(None).is_some()
    }

    /// What an edge gives the value that its target defines at a position, if that is an operand of
    /// a branch. The branch itself makes the first arguments, if it passes too few.
    pub fn passed_to(&self, edge: Edge) -> impl Fn(usize) -> Option<Value<'c>> + use<'c> {
        let count = self.blocks[self.graph.target(edge)].arguments().len();
        let branch = self.arms[edge].filter(|_| count > 0).map(|_| self.branch(edge));
        let passed = branch.and_then(|(op, arm)| Some((op, op.forwarded_operands(arm)?)));
        move |position| {
            let (op, operands) = passed.as_ref()?;
            Some(op.operand(operands.start + (position + operands.len()).checked_sub(count)?))
        }
    }

    /// Whether each edge into a block that has arguments passes an operand to each.
    pub fn forwards_all(&self, node: Node) -> bool {
        self.graph.incoming(node).iter().all(|&edge| self.passed_to(edge)(0).is_some())
    }

    /// The run that always follows `node`, and follows nothing else.
    pub fn sequel(&self, node: Node) -> Option<Node> {
        let next = self.graph.successors(node).next()?;
        let exclusive = self.graph.successors(node).all(|other| other == next)
            && self.graph.predecessors(next).all(|other| other == node);
        exclusive.then_some(next)
    }
}

impl<'c> Start<'c> {
    /// The rest of the block.
    fn ops(self) -> impl Iterator<Item = Op<'c>> {
        let first = match self {
            Self::Block(block) => block.ops().next(),
            Self::After(op) => op.next(),
        };
        successors(first, |op| op.next())
    }
}

fn has_code(region: Region) -> bool {
    region.entry().is_some_and(|entry| entry.ops().next().is_some())
}

/// Where control goes as it enters `op`, or leaves its region `from`.
///
/// Upstream may leave out the ways that a constant trip count rules out, but they are back once the
/// loop is lowered. So a loop of one region, like an op that does not say, runs any number of times.
fn ways_on<'c>(op: Op<'c>, from: Option<Region<'c>>) -> Vec<Start<'c>> {
    let is_simple_loop = op.regions().len() == 1 && op.traits().loop_like;
    let ways = op.region_successors(from).filter(|_| !is_simple_loop).unwrap_or_else(|| {
        let mut regions = op.regions().filter(|&region| has_code(region));
        let next = op.regions().skip_while(|&it| Some(it) != from).skip(1).find(|&it| has_code(it));
        vec![None, next.or_else(|| regions.next())]
    });
    let entry = |way: Option<Region<'c>>| way.filter(|&region| has_code(region))?.entry();
    ways.into_iter().map(|way| entry(way).map_or(Start::After(op), Start::Block)).collect()
}

/// The operands that a branch passes to the last arguments of a successor.
pub fn forwarded(
    branch: Op<'_>,
    arm: usize,
) -> impl ExactSizeIterator<Item = Value<'_>> + DoubleEndedIterator {
    branch.operands_at(branch.forwarded_operands(arm).unwrap_or_default())
}

/// The arguments of blocks, and the results of ops with regions, that an operand of `user` in
/// `function` may become. Where MLIR does not say, that is each of the same type.
pub fn receivers<'c>(function: Op<'c>, user: Op<'c>, position: usize) -> Vec<Value<'c>> {
    let is_exit = user.next().is_none() && user.successors().len() == 0 && !user.has_regions();
    let holder = if is_exit { user.block().parent() } else { user };
    if holder == function || !holder.has_regions() {
        let argument = user.successors().enumerate().find_map(|(arm, block)| {
            let operands = user.forwarded_operands(arm).filter(|all| all.contains(&position))?;
            block.arguments().nth(block.arguments().len() - (operands.end - position))
        });
        return Vec::from_iter(argument);
    }
    Some(user.region_receivers(position)).filter(|stated| !stated.is_empty()).unwrap_or_else(|| {
        let arguments = holder.regions().filter_map(Region::entry).flat_map(Block::arguments);
        let ty = user.operand(position).ty();
        arguments.chain(holder.results()).filter(|value| value.ty() == ty).collect()
    })
}

/// The block whose argument `value` is, or in which it is made.
pub fn home_of(value: Value<'_>) -> Block<'_> {
    let block = value.defining_op().map(Op::block).or_else(|| value.defining_block());
    block.expect("it is one of the two")
}

/// The successor that a branch on a constant takes.
pub fn constant_choice(branch: Op) -> Option<usize> {
    let chooses = matches!(branch.kind(), Kind::Branch | Kind::Switch);
    let value = constant_integer(chooses.then(|| branch.operand(0))?)?;
    if branch.kind() == Kind::Branch {
        return Some(usize::from(value == 0));
    }
    let cases = (1..branch.successors().len()).map(|case| branch.case_value(case)?.as_integer());
    let cases: Vec<i64> = cases.collect::<Option<_>>()?;
    Some(cases.iter().position(|&case| case == value).map_or(0, |case| case + 1))
}
