//! Base inference: which object each reference points into.
//!
//! Take the graph along which references flow, with a root that leads to each origin. If all flow
//! into a value passes through one other value, both have the same base. A merge that only the root
//! dominates joins different bases; if it may also be derived, that is a conflict, and it needs a
//! parallel merge of the bases. So conflicts are exact, even around loops, in near-linear time.
//!
//! A vector has a vector of bases. An op that moves lanes shares its base with none of its inputs,
//! so it counts as such a merge, and its parallel is the same op on their bases.

use cranelift_entity::{EntityRef, PrimaryMap};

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

fn node(value: Ref) -> Node {
    Node::new(FIRST_VALUE + value.index())
}

fn value(node: Node) -> Ref {
    Ref::new(node.index() - FIRST_VALUE)
}

/// The graph along which references flow. Those that are `cut` off start from the root.
fn flow_graph(snapshot: &Snapshot, cut: fn(Origin) -> bool) -> Graph {
    let mut edges = vec![(Node::ROOT, CONSTANTS)];
    for (value, definition) in &snapshot.definitions {
        match definition.origin {
            Origin::Base | Origin::Opaque | Origin::Holder => edges.push((Node::ROOT, node(value))),
            Origin::Null | Origin::Constant => edges.push((CONSTANTS, node(value))),
            origin if cut(origin) => edges.push((Node::ROOT, node(value))),
            _ => edges.extend(snapshot.sources(value).iter().map(|&s| (node(s), node(value)))),
        }
    }
    Graph::new(FIRST_VALUE + snapshot.definitions.len(), edges)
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
        let origin = |value: Ref| definitions[value].origin;
        // Sharing a base ends where lanes move, and being derived ends where a base is asked for.
        let flow = &flow_graph(snapshot, moves_lanes);
        let differ = definitions.values().any(|d| moves_lanes(d.origin) || is_base_of(d.origin));
        let descent = differ.then(|| flow_graph(snapshot, is_base_of));
        let descent = descent.as_ref().unwrap_or(flow);

        let is_offset = |value| {
            matches!(origin(value), Origin::Offset(..) | Origin::Spread(..) | Origin::Relocated(_))
        };
        let doubtful =
            |&v: &Ref| is_offset(v) || matches!(origin(v), Origin::Constant | Origin::Opaque);
        let may_be_no_base = descent.reachable_from(definitions.keys().filter(doubtful).map(node));

        let mut bases: PrimaryMap<Ref, Base> = definitions.keys().map(Base::Value).collect();
        for (here, dominator) in DominatorTree::new(flow).top_down() {
            if here == CONSTANTS {
                continue;
            }
            let inherited = match dominator {
                CONSTANTS => Base::Null,
                Node::ROOT if origin(value(here)) == Origin::Opaque => continue,
                Node::ROOT => Base::Parallel(value(here)),
                _ => bases[value(dominator)],
            };
            if inherited == Base::Null
                || may_be_no_base[here.index()]
                || is_base_of(origin(value(here)))
            {
                bases[value(here)] = inherited;
            }
        }

        let offsets = definitions.keys().filter(|&v| is_offset(v) && bases[v] != Base::Null);
        let derived = descent.reachable_from(offsets.map(node));
        Self { bases, derived }
    }

    pub fn of(&self, value: Ref) -> Base {
        self.bases[value]
    }

    /// Whether `value` may point inside or outside an object that moves.
    pub fn is_derived(&self, value: Ref) -> bool {
        self.derived[node(value).index()]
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
