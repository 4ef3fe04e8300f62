//! A function as the rewrite sees it: references, safepoints and uses, in flat arrays.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::graph::{Graph, Node};

/// A value that is a reference or a vector of them, or holds one. They are numbered so that the
/// operand of an op comes before its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ref(u32);
entity_impl!(Ref, "r");

/// A way out of a statepoint. An invoke has two, which start its successors.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(u32);
entity_impl!(Site, "s");

/// A stretch of one block that has no statepoint inside, named by where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stretch {
    Entry(Node),
    After(Site),
}

/// How a reference is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// From outside the function's own arithmetic: the start of an object, or null.
    Base,
    /// Null, a small integer or a constant object: it never moves, and is as good as a base.
    Null,
    /// An address that never moves and need not be an object's; also undef.
    Constant,
    /// In a way that hides its base.
    Opaque,
    /// An aggregate with a reference inside, which cannot be relocated.
    Holder,
    /// The same address as another.
    Copy(Ref),
    /// An offset from another, at a cost for computing it again.
    Offset(Ref, u32),
    /// A vector of offsets from one reference, at a cost for computing it again.
    Spread(Ref, u32),
    /// The base of another.
    BaseOf(Ref),
    /// Lanes of one or two others, in new positions. A single reference counts as one lane.
    Lanes([Ref; 2]),
    /// A derived pointer that a finished statepoint relocated, with its relocated base.
    Relocated(Ref),
    Select([Ref; 2]),
    /// A block argument, with the position of its first input in [`Snapshot::inputs`].
    Argument(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub origin: Origin,
    pub at: Stretch,
}

/// An operand that is not in the stretch that defines it. Those of a statepoint count as before it,
/// and those of a branch as in the branching block.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub value: Ref,
    pub at: Stretch,
}

/// What matters about a [`Site`].
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    pub before: Stretch,
    /// How many ways lead out of the statepoint.
    pub ways: u32,
    /// Whether what the statepoint does not relocate already becomes null.
    pub clobbers: bool,
}

/// A reference that the runtime may read during a call, whether or not it is used after it.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub value: Ref,
    pub site: Site,
    /// The index of its use by the statepoint, if that is in [`Snapshot::uses`].
    pub user: Option<usize>,
}

/// Every block is reachable, and every definition dominates its uses.
pub struct Snapshot<'a> {
    pub cfg: &'a Graph,
    /// The last stretch of each block.
    pub exits: PrimaryMap<Node, Stretch>,
    pub sites: PrimaryMap<Site, Crossing>,
    pub definitions: PrimaryMap<Ref, Definition>,
    /// For each block argument, its value on each incoming edge, in the graph's order.
    pub inputs: Vec<Ref>,
    /// In order within each stretch.
    pub uses: Vec<Use>,
    pub held: Vec<Held>,
}

impl<'a> Snapshot<'a> {
    /// A function that has only its blocks so far.
    pub fn new(cfg: &'a Graph) -> Self {
        Self {
            cfg,
            exits: cfg.nodes().map(Stretch::Entry).collect(),
            sites: PrimaryMap::new(),
            definitions: PrimaryMap::with_capacity(4 * cfg.node_count()),
            inputs: Vec::new(),
            uses: Vec::with_capacity(4 * cfg.node_count()),
            held: Vec::new(),
        }
    }

    /// Appends a statepoint to `block`.
    pub fn add_site(&mut self, block: Node) -> Site {
        let site =
            self.sites.push(Crossing { before: self.exits[block], ways: 1, clobbers: false });
        self.exits[block] = Stretch::After(site);
        site
    }

    /// Appends a definition to `block`.
    pub fn define(&mut self, block: Node, origin: Origin) -> Ref {
        let at = self.exits[block];
        self.definitions.push(Definition { origin, at })
    }

    /// The references that flow into `value`.
    pub fn sources(&self, value: Ref) -> &[Ref] {
        let Definition { origin, at } = &self.definitions[value];
        match (origin, at) {
            (
                Origin::Copy(from)
                | Origin::Offset(from, _)
                | Origin::Spread(from, _)
                | Origin::BaseOf(from)
                | Origin::Relocated(from),
                _,
            ) => std::slice::from_ref(from),
            (Origin::Select(choices) | Origin::Lanes(choices), _) => choices,
            (&Origin::Argument(first), &Stretch::Entry(block)) => {
                &self.inputs[first..][..self.cfg.incoming(block).len()]
            }
            _ => &[],
        }
    }
}

#[cfg(test)]
impl Snapshot<'_> {
    /// Adds an argument to a block that has no statepoint yet, with inputs by number.
    pub fn add_argument(&mut self, block: Node, inputs: &[u32]) -> Ref {
        let origin = Origin::Argument(self.inputs.len());
        self.inputs.extend(inputs.iter().copied().map(Ref::from_u32));
        self.define(block, origin)
    }
}
