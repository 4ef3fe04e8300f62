//! Base inference: which object each reference points into.
//!
//! Take the graph along which references flow, with a root that leads to each origin. If all flow
//! into a value passes through one other value, both have the same base. A merge that only the root
//! dominates joins different bases; if it may also be derived, that is a conflict, and it needs a
//! parallel merge of the bases. So conflicts are exact, even around loops, in near-linear time.
//!
//! A vector has a vector of bases. An op that moves lanes shares its base with none of its inputs,
//! so it counts as such a merge, and its parallel is the same op on their bases.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::snapshot::{Origin, Ref, Snapshot};
use crate::graph::{DominatorTree, Graph, Node};

/// The base of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Base {
    /// It is made of constants alone, so its base is null and it never moves.
    Null,
    /// A value of the function; for the start of an object, the reference itself.
    Value(Ref),
    /// A value to be added beside this merge or vector op, made from the bases of its inputs.
    Parallel(Ref),
}

pub struct Bases {
    bases: PrimaryMap<Ref, Base>,
    derived: Vec<bool>,
}

/// The one node that all constants flow from.
const CONSTANTS: Node = Node::from_index(1);
const FIRST_VALUE: usize = 2;

/// The graph along which references flow, as far as it leads to a merge. Most references lead to
/// none, and simply have the base of their one source.
struct Web {
    values: Vec<Ref>,
    nodes: SecondaryMap<Ref, Option<Node>>,
}

impl Web {
    fn new(snapshot: &Snapshot) -> Self {
        let mut web = Self {
            values: Vec::new(),
            nodes: SecondaryMap::with_capacity(snapshot.definitions.len()),
        };
        let merges = snapshot.definitions.iter().filter(|(_, it)| is_merge(it.origin));
        let mut open = Vec::from_iter(merges.map(|(value, _)| value));
        while let Some(value) = open.pop() {
            if web.nodes[value].is_none() {
                web.nodes[value] = Some(Node::new(FIRST_VALUE + web.values.len()));
                web.values.push(value);
                open.extend(snapshot.sources(value));
            }
        }
        web
    }

    fn node(&self, value: Ref) -> Node {
        self.nodes[value].expect("it leads to a merge")
    }

    fn value(&self, node: Node) -> Ref {
        self.values[node.index() - FIRST_VALUE]
    }

    /// Those that are `cut` off start from the root.
    fn graph(&self, snapshot: &Snapshot, cut: fn(Origin) -> bool) -> Graph {
        let mut edges = Vec::with_capacity(2 * self.values.len() + 1);
        edges.push((Node::ROOT, CONSTANTS));
        for &value in &self.values {
            let node = self.node(value);
            match snapshot.definitions[value].origin {
                Origin::Base | Origin::Opaque | Origin::Holder => edges.push((Node::ROOT, node)),
                Origin::Null | Origin::Constant => edges.push((CONSTANTS, node)),
                origin if cut(origin) => edges.push((Node::ROOT, node)),
                _ => edges.extend(snapshot.sources(value).iter().map(|&it| (self.node(it), node))),
            }
        }
        Graph::new(FIRST_VALUE + self.values.len(), edges)
    }
}

fn is_merge(origin: Origin) -> bool {
    matches!(origin, Origin::Select(_) | Origin::Argument(_) | Origin::BaseOf(_))
        || moves_lanes(origin)
}

fn is_offset(origin: Origin) -> bool {
    matches!(origin, Origin::Offset(..) | Origin::Spread(..) | Origin::Relocated(_))
}

fn moves_lanes(origin: Origin) -> bool {
    matches!(origin, Origin::Lanes(_) | Origin::Spread(..))
}

fn is_base_of(origin: Origin) -> bool {
    matches!(origin, Origin::BaseOf(_))
}

impl Bases {
    pub fn new(snapshot: &Snapshot) -> Self {
        let definitions = &snapshot.definitions;
        let bases = definitions.keys().map(Base::Value).collect();
        let (mut all, web) =
            (Self { bases, derived: vec![false; definitions.len()] }, Web::new(snapshot));
        let mut may_be_no_base = vec![false; definitions.len()];
        if !web.values.is_empty() {
            all.settle_merges(snapshot, &web, &mut may_be_no_base);
        }
        // An operand is numbered before its result.
        for (value, definition) in definitions.iter().filter(|it| web.nodes[it.0].is_none()) {
            let (origin, at) = (definition.origin, value.index());
            may_be_no_base[at] =
                is_offset(origin) || matches!(origin, Origin::Constant | Origin::Opaque);
            if let &[source] = snapshot.sources(value) {
                may_be_no_base[at] |= may_be_no_base[source.index()];
                let inherited = all.bases[source];
                if inherited == Base::Null || may_be_no_base[at] {
                    all.bases[value] = inherited;
                }
                all.derived[at] =
                    all.derived[source.index()] || (is_offset(origin) && inherited != Base::Null);
            } else if matches!(origin, Origin::Null | Origin::Constant) {
                all.bases[value] = Base::Null;
            }
        }
        all
    }

    fn settle_merges(&mut self, snapshot: &Snapshot, web: &Web, may_be_no_base: &mut [bool]) {
        let origin = |value: Ref| snapshot.definitions[value].origin;
        let values = || web.values.iter().copied();
        // Sharing a base ends where lanes move, and being derived ends where a base is asked for.
        let flow = &web.graph(snapshot, moves_lanes);
        let differ = values().any(|it| moves_lanes(origin(it)) || is_base_of(origin(it)));
        let descent = differ.then(|| web.graph(snapshot, is_base_of));
        let descent = descent.as_ref().unwrap_or(flow);
        let doubtful = |&it: &Ref| {
            is_offset(origin(it)) || matches!(origin(it), Origin::Constant | Origin::Opaque)
        };
        let reached = descent.reachable_from(values().filter(doubtful).map(|it| web.node(it)));
        values().for_each(|it| may_be_no_base[it.index()] = reached[web.node(it).index()]);

        for (here, dominator) in DominatorTree::new(flow).top_down().filter(|it| it.0 != CONSTANTS)
        {
            let value = web.value(here);
            let inherited = match dominator {
                CONSTANTS => Base::Null,
                Node::ROOT if origin(value) == Origin::Opaque => continue,
                Node::ROOT => Base::Parallel(value),
                _ => self.bases[web.value(dominator)],
            };
            if inherited == Base::Null || reached[here.index()] || is_base_of(origin(value)) {
                self.bases[value] = inherited;
            }
        }
        let offsets = values().filter(|&it| is_offset(origin(it)) && self.bases[it] != Base::Null);
        let derived = descent.reachable_from(offsets.map(|it| web.node(it)));
        values().for_each(|it| self.derived[it.index()] = derived[web.node(it).index()]);
    }

    pub fn of(&self, value: Ref) -> Base {
        self.bases[value]
    }

    /// Whether `value` may point inside or outside an object that moves.
    pub fn is_derived(&self, value: Ref) -> bool {
        self.derived[value.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::testing::graph;

    const ENTRY: Node = Node::ROOT;
    const JOIN: Node = Node::from_index(1);

    /// Two edges into one block, which may be a loop's.
    fn two_edges() -> Graph {
        graph(2, &[(0, 1), (1, 1)])
    }

    #[test]
    fn an_induction_pointer_keeps_its_base() {
        let cfg = two_edges();
        let mut function = Snapshot::new(&cfg);
        let array = function.define(ENTRY, Origin::Base);
        let cursor = function.add_argument(JOIN, &[0, 2]);
        function.define(JOIN, Origin::Offset(cursor, 0));
        let bases = Bases::new(&function);
        assert_eq!(bases.of(cursor), Base::Value(array));
        assert!(bases.is_derived(cursor) && !bases.is_derived(array));
    }

    #[test]
    fn a_merge_of_bases_is_its_own_base() {
        let cfg = two_edges();
        let mut function = Snapshot::new(&cfg);
        function.define(ENTRY, Origin::Null);
        let node = function.add_argument(JOIN, &[0, 2]);
        function.define(JOIN, Origin::Base);
        assert_eq!(Bases::new(&function).of(node), Base::Value(node));
    }

    #[test]
    fn a_loop_behind_a_conflict_shares_its_parallel_base() {
        let cfg = two_edges();
        let mut function = Snapshot::new(&cfg);
        let [left, right] = [(); 2].map(|()| function.define(ENTRY, Origin::Base));
        let inside = function.define(ENTRY, Origin::Offset(left, 0));
        let either = function.define(ENTRY, Origin::Select([inside, right]));
        let cursor = function.add_argument(JOIN, &[3, 5]);
        function.define(JOIN, Origin::Offset(cursor, 0));
        assert_eq!(Bases::new(&function).of(cursor), Base::Parallel(either));
    }

    #[test]
    fn a_shuffle_does_not_share_the_base_of_its_input() {
        let cfg = two_edges();
        let mut function = Snapshot::new(&cfg);
        let objects = function.define(ENTRY, Origin::Base);
        let fields = function.define(ENTRY, Origin::Offset(objects, 0));
        let turned = function.define(ENTRY, Origin::Lanes([fields; 2]));
        let either = function.define(ENTRY, Origin::Select([fields, turned]));
        let plain = function.define(ENTRY, Origin::Lanes([objects; 2]));
        let bases = Bases::new(&function);
        assert_eq!(bases.of(turned), Base::Parallel(turned));
        assert_eq!(bases.of(either), Base::Parallel(either));
        assert_eq!(bases.of(plain), Base::Value(plain));
    }

    #[test]
    fn the_base_of_a_derived_pointer_is_not_derived() {
        let cfg = two_edges();
        let mut function = Snapshot::new(&cfg);
        let object = function.define(ENTRY, Origin::Base);
        let field = function.define(ENTRY, Origin::Offset(object, 0));
        let asked = function.define(ENTRY, Origin::BaseOf(field));
        let bases = Bases::new(&function);
        assert_eq!(bases.of(asked), Base::Value(object));
        assert!(!bases.is_derived(asked));
    }

    #[test]
    fn constants_have_a_null_base_even_in_a_merge() {
        let cfg = two_edges();
        let mut function = Snapshot::new(&cfg);
        let [global, null, object] =
            [Origin::Constant, Origin::Null, Origin::Base].map(|o| function.define(ENTRY, o));
        let fixed = function.define(ENTRY, Origin::Select([global, null]));
        let mixed = function.define(ENTRY, Origin::Select([global, object]));
        let bases = Bases::new(&function);
        assert_eq!(bases.of(fixed), Base::Null);
        assert_eq!(bases.of(mixed), Base::Parallel(mixed));
        assert!(!bases.is_derived(mixed));
    }
}
