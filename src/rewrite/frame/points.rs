//! The function as a graph of its stretches, here called points, and the zones that a set of
//! statepoints cuts it into.

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::{
    analysis::{EpochStart, entry_epochs},
    graph::{DominatorTree, Graph, Node, components},
    rewrite::snapshot::{Site, Snapshot, Stretch},
};

/// The entries of the blocks come first, and then the point behind each site.
pub struct Points {
    pub graph: Graph,
    block_count: usize,
    /// The immediate dominator of each point. The root is its own.
    parents: Vec<Node>,
    /// The part of the dominator tree's preorder that each point dominates.
    subtrees: Vec<(u32, u32)>,
    /// The block that each point is in.
    blocks: Vec<Node>,
    /// The site that ends each point, unless its block's terminator does.
    ends: Vec<Option<Site>>,
}

impl Points {
    pub fn new(snapshot: &Snapshot) -> Self {
        let (cfg, block_count) = (snapshot.cfg, snapshot.cfg.node_count());
        let count = block_count + snapshot.sites.len();
        let point = |stretch| point_of(block_count, stretch);
        let (mut blocks, mut ends) = (Vec::from_iter(cfg.nodes()), vec![None; count]);
        let mut edges = Vec::new();
        for (site, crossing) in &snapshot.sites {
            let before = point(crossing.before);
            edges.push((before, point(Stretch::After(site))));
            blocks.push(blocks[before.index()]);
            ends[before.index()] = Some(site);
        }
        edges.extend(
            cfg.edges().map(|edge| (point(snapshot.exits[cfg.source(edge)]), cfg.target(edge))),
        );

        let graph = Graph::new(count, edges);
        let tree = DominatorTree::new(&graph);
        let (mut parents, mut subtrees) = (vec![Node::ROOT; count], vec![(0, 0); count]);
        tree.top_down().for_each(|(point, parent)| parents[point.index()] = parent);
        for (start, (point, end)) in (0..).zip(tree.preorder()) {
            subtrees[point.index()] = (start, end);
        }
        Self { graph, block_count, parents, subtrees, blocks, ends }
    }

    pub fn at(&self, stretch: Stretch) -> Node {
        point_of(self.block_count, stretch)
    }

    /// The site that `point` starts at, unless it starts a block.
    pub fn site_before(&self, point: Node) -> Option<Site> {
        point.index().checked_sub(self.block_count).map(Site::new)
    }

    pub fn site_after(&self, point: Node) -> Option<Site> {
        self.ends[point.index()]
    }

    pub fn block(&self, point: Node) -> Node {
        self.blocks[point.index()]
    }

    pub fn parent(&self, point: Node) -> Node {
        self.parents[point.index()]
    }

    /// A number that is higher than those of the point's dominators.
    pub fn rank(&self, point: Node) -> u32 {
        self.subtrees[point.index()].0
    }

    pub fn dominates(&self, upper: Node, lower: Node) -> bool {
        let (start, end) = self.subtrees[upper.index()];
        (start..end).contains(&self.rank(lower))
    }

    pub fn common_dominator(&self, mut first: Node, second: Node) -> Node {
        while !self.dominates(first, second) {
            first = self.parent(first);
        }
        first
    }
}

fn point_of(block_count: usize, stretch: Stretch) -> Node {
    match stretch {
        Stretch::Entry(block) => block,
        Stretch::After(site) => Node::new(block_count + site.index()),
    }
}

/// Epochs, as if only some statepoints moved objects. Each is named by the point that starts it.
pub struct Zones {
    starts: PrimaryMap<Node, Node>,
}

impl Zones {
    pub fn new(points: &Points, cuts: impl Fn(Site) -> bool) -> Self {
        let cut = |point| points.site_after(point).filter(|&site| cuts(site));
        let start = |epoch: &EpochStart| match *epoch {
            EpochStart::Entry(point) => point,
            EpochStart::LastStatepoint(point) => {
                points.at(Stretch::After(cut(point).expect("it ends with one")))
            }
        };
        let epochs = entry_epochs(&points.graph, |point| cut(point).is_some());
        Self { starts: epochs.values().map(start).collect() }
    }

    pub fn of(&self, point: Node) -> Node {
        self.starts[point]
    }

    /// For each point, the one ahead of the outermost loop around it that stays in one zone, or
    /// else the point itself. What is loaded there stays good in that loop.
    pub fn loop_entrances(&self, points: &Points) -> PrimaryMap<Node, Node> {
        let graph = &points.graph;
        let loops = components(graph, |point| self.of(point) != point);
        let mut entrances: PrimaryMap<Node, Node> = graph.nodes().collect();
        let mut order =
            Vec::from_iter(graph.nodes().filter(|point| loops[point.index()].is_some()));
        order.sort_unstable_by_key(|&point| points.rank(point));
        for point in order {
            let is_beside = |other: Node| loops[other.index()] == loops[point.index()];
            if graph.predecessors(point).any(is_beside) {
                entrances[point] = entrances[points.parent(point)];
            }
        }
        entrances
    }
}

/// Walks back through epochs, from uses of a value to where it was last made fresh.
pub struct LiveRange<'a> {
    points: &'a Points,
    epochs: &'a Zones,
    /// The number of the last walk that entered each epoch.
    stamps: Vec<u32>,
    walks: u32,
    open: Vec<Node>,
}

impl<'a> LiveRange<'a> {
    pub fn new(points: &'a Points, epochs: &'a Zones) -> Self {
        let stamps = vec![0; points.graph.node_count()];
        Self { points, epochs, stamps, walks: 0, open: Vec::new() }
    }

    /// Visits, once each, the epochs whose start a value lives through. `source` must dominate the
    /// `uses`. This takes as many steps as there would be relocates and block arguments.
    pub fn walk(
        &mut self,
        source: Node,
        uses: impl Iterator<Item = Node>,
        mut visit: impl FnMut(Node),
    ) {
        self.walks += 1;
        self.stamps[self.epochs.of(source).index()] = self.walks;
        self.open.extend(uses);
        while let Some(point) = self.open.pop() {
            let epoch = self.epochs.of(point);
            if std::mem::replace(&mut self.stamps[epoch.index()], self.walks) != self.walks {
                visit(epoch);
                self.open.extend(self.points.graph.predecessors(epoch));
            }
        }
    }
}
