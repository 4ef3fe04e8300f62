//! Reads a function, whatever regions it has, as one graph of straight runs of ops.

use cranelift_entity::{EntityRef, PrimaryMap};
use gc_mlir_dialects::ir::{Attribute, Block, Op, Region};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{
    budget::{Shape, Trips},
    nest::Nest,
    strips::Strip,
    symbols::{is_special_call, named_symbol},
};
use crate::{
    analysis::{Edge, Graph, Node},
    ir::Kind,
    place::{counted, entry::is_escape, exemptions::structured_trips, flow::Flow},
    program::{
        CallClass, Function, Program, direct_callee, leaves,
        strategy::{Hook, Provider},
    },
    verify::exposes_address,
};

const RUN_ONE_REGION: [&str; 4] = ["affine.if", "scf.execute_region", "scf.if", "scf.index_switch"];

/// A safepoint, or a call that is one unless its callee turns out to be a leaf.
#[derive(Clone, Copy)]
pub struct Step<'c> {
    pub op: Op<'c>,
    /// None in code that cannot run.
    pub node: Option<Node>,
    pub action: Action<'c>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action<'c> {
    /// A poll, or an allocation that polls as it refills its buffer.
    Poll,
    /// A call of a symbol, or of something unknown.
    Call(Option<Attribute<'c>>),
    /// Any other op that may collect.
    Collect,
}

#[derive(Clone, Copy)]
pub struct Run<'c> {
    pub first: Op<'c>,
    pub last: Op<'c>,
}

pub struct Outline<'c> {
    pub shape: Shape,
    pub facts: Facts<'c>,
}

/// The MLIR behind a shape, and what the function holds.
#[derive(Default)]
pub struct Facts<'c> {
    pub runs: PrimaryMap<Node, Run<'c>>,
    /// For each edge of a branch, which of its successors it is.
    pub successors: PrimaryMap<Edge, Option<usize>>,
    /// Those of one run are in order.
    pub steps: Vec<Step<'c>>,
    /// By header.
    pub strips: HashMap<Node, Strip<'c>>,
    /// The symbols whose address it takes.
    pub addresses: Vec<Attribute<'c>>,
    /// The callees whose calls must be statepoints.
    pub pinned: Vec<Attribute<'c>>,
    pub has_statepoints: bool,
    pub is_lowered: bool,
    pub has_escape: bool,
    pub exposes_addresses: bool,
}

/// Where control goes when it leaves a region.
type Exits = SmallVec<[Node; 2]>;

struct Reader<'a, 'c> {
    program: &'a Program<'c>,
    function: &'a Function<'c>,
    barriers_collect: bool,
    /// Regions to read, each with the node of its first block.
    open: Vec<(Region<'c>, Node, Exits)>,
    ends: Vec<(Node, Node)>,
    trips: HashMap<Node, Trips>,
    returns: Vec<Node>,
    facts: Facts<'c>,
}

impl<'c> Outline<'c> {
    pub fn of(program: &Program<'c>, function: &Function<'c>) -> Self {
        let (open, ends, trips, returns, facts) = Default::default();
        let barriers_collect = barriers_collect(program, function);
        let mut reader =
            Reader { program, function, barriers_collect, open, ends, trips, returns, facts };
        let root = reader.add_node(function.op);
        reader.open.push((function.body, root, Exits::new()));
        while let Some((region, entry, exits)) = reader.open.pop() {
            reader.read_region(region, entry, &exits);
        }
        let Reader { mut ends, trips, mut returns, mut facts, .. } = reader;
        // What follows a region that never ends cannot run, but the nest wants to reach it.
        let mut graph = Graph::new(facts.runs.len(), ends.clone());
        let reached = graph.reachable_from([root]);
        if reached.contains(&false) {
            returns.retain(|node| reached[node.index()]);
            for node in graph.nodes().filter(|node| !reached[node.index()]) {
                ends.push((root, node));
                facts.successors.push(None);
            }
            graph = Graph::new(facts.runs.len(), ends);
        }
        Self { shape: Shape { nest: Nest::new(&graph), graph, trips, returns }, facts }
    }
}

/// Whether a barrier of the strategy has a safepoint on its slow path.
fn barriers_collect<'c>(program: &Program<'c>, function: &Function<'c>) -> bool {
    let symbols = [Hook::ReadBarrier, Hook::WriteBarrier].map(|h| function.strategy.hook_symbol(h));
    let barriers = symbols.into_iter().filter_map(|symbol| program.symbol(symbol?));
    barriers.flat_map(Op::descendants).any(|op| match program.kinds.of(op) {
        Kind::Call => program.calls.classify(op) != CallClass::Leaf,
        kind => kind == Kind::Statepoint,
    })
}

impl<'c> Reader<'_, 'c> {
    /// Until it gets ops of its own, `stand_in` is where its polls go.
    fn add_node(&mut self, stand_in: Op<'c>) -> Node {
        self.facts.runs.push(Run { first: stand_in, last: stand_in })
    }

    fn connect(&mut self, source: Node, target: Node, successor: Option<usize>) {
        self.ends.push((source, target));
        self.facts.successors.push(successor);
    }

    fn read_region(&mut self, region: Region<'c>, entry: Node, exits: &[Node]) {
        let flow = Flow::new(region).expect("it has a block");
        let owner = flow.blocks[Node::ROOT].parent();
        let later = (1..flow.blocks.len()).map(|_| self.add_node(owner));
        let starts: PrimaryMap<Node, Node> = std::iter::once(entry).chain(later).collect();
        for (local, &block) in &flow.blocks {
            let end = self.read_block(block, starts[local]);
            for &edge in flow.graph.outgoing(local) {
                self.connect(end, starts[flow.graph.target(edge)], Some(flow.branches[edge].1));
            }
            if flow.graph.outgoing(local).is_empty() {
                exits.iter().for_each(|&exit| self.connect(end, exit, None));
                let returns = exits.is_empty() && !self.facts.runs[end].last.is("llvm.unreachable");
                self.returns.extend(returns.then_some(end));
            }
        }
        for dead in region.blocks().filter(|&block| flow.node_of(block).is_none()) {
            let ops = dead.ops().flat_map(|op| std::iter::once(op).chain(op.descendants()));
            ops.for_each(|op| self.read_op(op, None));
        }

        // Blocks are numbered breadth first, so a cycle has an edge that does not ascend.
        if flow.graph.edges().any(|edge| flow.graph.target(edge) <= flow.graph.source(edge)) {
            let (bounds, countdowns) = counted::bounds_and_countdowns(&flow);
            let header = |edge| starts[flow.graph.target(edge)];
            for (edge, most) in bounds {
                self.trips.entry(header(edge)).or_default().most = Some(most);
            }
            for (edge, countdown) in countdowns {
                self.add_strip(header(edge), Strip::Branching(countdown));
            }
        }
    }

    fn add_strip(&mut self, header: Node, strip: Strip<'c>) {
        self.trips.entry(header).or_default().can_be_stripped = true;
        self.facts.strips.insert(header, strip);
    }

    /// Returns the run that the block ends with.
    fn read_block(&mut self, block: Block<'c>, mut node: Node) -> Node {
        let mut is_first = true;
        for op in block.ops() {
            let run = &mut self.facts.runs[node];
            *run = Run { first: if is_first { op } else { run.first }, last: op };
            self.read_op(op, Some(node));
            is_first = op.has_regions();
            if is_first {
                node = self.read_structured(op, node);
            }
        }
        node
    }

    /// Leads from `before` through the regions of `op`, and returns the run that follows.
    fn read_structured(&mut self, op: Op<'c>, before: Node) -> Node {
        let after = self.add_node(op);
        let regions: Vec<Region> = op.regions().filter(|r| r.entry().is_some()).collect();
        let entries: Vec<Node> = regions.iter().map(|_| self.add_node(op)).collect();
        let runs_one = RUN_ONE_REGION.contains(&op.name().as_str());
        if !(op.is("scf.while") || (runs_one && regions.len() == op.regions().len())) {
            self.connect(before, after, None);
        }
        let header = entries.first().copied().filter(|_| op.traits().loop_like);
        for (index, (&region, &entry)) in regions.iter().zip(&entries).enumerate() {
            let mut exits: Exits = smallvec![after];
            // Each trip of a loop runs its regions in turn.
            exits.extend(header.map(|_| entries[(index + 1) % entries.len()]));
            if header.is_none_or(|header| header == entry) {
                self.connect(before, entry, None);
            }
            self.open.push((region, entry, exits));
        }
        if let Some(header) = header {
            self.trips.entry(header).or_default().most = structured_trips(op);
            Strip::structured(op).into_iter().for_each(|strip| self.add_strip(header, strip));
        }
        after
    }

    fn read_op(&mut self, op: Op<'c>, node: Option<Node>) {
        let (facts, strategy) = (&mut self.facts, &self.function.strategy);
        let action = match self.program.kinds.of(op) {
            Kind::Poll => Action::Poll,
            Kind::Alloc if strategy.hook(Hook::Allocate) == Some(Provider::Bundled) => Action::Poll,
            Kind::Alloc => Action::Collect,
            Kind::HeapLoad | Kind::HeapStore if self.barriers_collect => Action::Collect,
            Kind::Statepoint => {
                facts.has_statepoints = true;
                Action::Call(direct_callee(op))
            }
            Kind::Call => match self.program.calls.classify(op) {
                CallClass::Leaf => return facts.has_escape |= is_escape(op),
                CallClass::Lowered => return facts.is_lowered = true,
                _ if is_special_call(op) => {
                    facts.pinned.extend(direct_callee(op));
                    Action::Call(None)
                }
                _ => Action::Call(direct_callee(op)),
            },
            _ if leaves::calls_collecting_intrinsic(op) => Action::Collect,
            _ if strategy.foreign_ops.may_hide_a_safepoint(op) => Action::Collect,
            _ => {
                facts.has_escape |= op.is("llvm.call_intrinsic") && is_escape(op);
                facts.exposes_addresses |= exposes_address(strategy, op);
                return facts.addresses.extend(named_symbol(op));
            }
        };
        facts.steps.push(Step { op, node, action });
    }
}
