//! Decides which loops of one function poll, so that the work between two polls is bounded.
//!
//! Work is counted in trips of loops and in calls. Loops are judged from the inside out, each by
//! the longest way around it that passes no poll, so nested loops multiply and arms do not add up.
//! This knows nothing of MLIR.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use crate::{
    graph::{Edge, Graph, Loop, Nest, Node},
    place::statistics::Verdict,
};

/// Fewer trips between polls than this do not repay a second loop.
const SHORTEST_STRIP: u128 = 16;

/// The most work on a way that passes no poll, or none if every way passes one.
type Unpolled = Option<u128>;

fn then(first: Unpolled, second: Unpolled) -> Unpolled {
    Some(first?.saturating_add(second?))
}

/// What it takes to cross a node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The work up to its first poll.
    pub work: u128,
    pub polls: bool,
    /// Whether it has a safepoint of any kind.
    pub collects: bool,
}

/// What is known about how often a loop repeats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trips {
    pub most: Option<u128>,
    /// Whether the count can be worked out as the loop starts.
    pub can_be_stripped: bool,
    /// Whether it only stands for an op that does not say how it runs its regions.
    pub is_no_loop: bool,
}

/// A function, as far as polls go.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub graph: &'a Graph,
    pub nest: &'a Nest,
    /// By header.
    pub trips: &'a HashMap<Node, Trips>,
    pub returns: &'a [Node],
}

#[derive(Clone, Copy)]
pub struct Rules {
    /// The work that a loop may do without a poll. With none, no loop may repeat.
    pub limit: Option<u128>,
    /// Whether the poll of a back edge stands in front of its branch, and so serves the other edges.
    pub polls_before_branches: bool,
}

/// Where a poll goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    BackEdge(Edge),
    Header(Node),
}

#[derive(Debug, Default)]
pub struct Plan {
    pub polls: Vec<Site>,
    /// For each back edge.
    pub verdicts: Vec<(Edge, Verdict)>,
    /// The most work from the entry to the first poll or to the end.
    pub work: u128,
    /// Whether the function cannot return without a poll.
    pub always_polls: bool,
}

impl Plan {
    pub fn has_polls(&self) -> bool {
        let is_stripped = |(_, verdict): &(Edge, Verdict)| matches!(verdict, Verdict::Stripped(_));
        !self.polls.is_empty() || self.verdicts.iter().any(is_stripped)
    }
}

/// A loop that has been judged, seen from outside.
#[derive(Clone, Copy, Default)]
struct Judged {
    /// The work from its entry to the start of its last trip.
    earlier_trips: Unpolled,
    /// The most work from its entry to any point in it.
    peak: u128,
    collects: bool,
}

struct Planner<'a> {
    shape: Shape<'a>,
    costs: &'a SecondaryMap<Node, Cost>,
    rules: Rules,
    /// The work from the header of a node's innermost loop to the node's end.
    within: SecondaryMap<Node, Unpolled>,
    /// For a header, one further out, and the work from there to the start of its last trip.
    links: SecondaryMap<Node, Option<(Node, Unpolled)>>,
    judged: SecondaryMap<Node, Judged>,
    polled_ends: SecondaryMap<Node, bool>,
    plan: Plan,
}

pub fn plan(shape: Shape, costs: &SecondaryMap<Node, Cost>, rules: Rules) -> Plan {
    let (within, links, judged, polled_ends, plan) = Default::default();
    let mut planner = Planner { shape, costs, rules, within, links, judged, polled_ends, plan };
    for &edge in &shape.nest.irreducible {
        let source = shape.graph.source(edge);
        let needs_poll = !costs[source].polls;
        let verdict = if needs_poll { Verdict::Polled } else { Verdict::Stops };
        planner.plan.verdicts.push((edge, verdict));
        planner.plan.polls.extend(needs_poll.then_some(Site::BackEdge(edge)));
        planner.polled_ends[source] |= needs_poll && rules.polls_before_branches;
    }
    for looping in &shape.nest.loops {
        planner.judged[looping.header] = planner.judge(looping);
    }
    let always_polls = shape.returns.iter().all(|&node| planner.up_to(node).is_none());
    planner.plan.verdicts.sort_unstable_by_key(|verdict| verdict.0);
    Plan { work: planner.judged[Node::ROOT].peak, always_polls, ..planner.plan }
}

impl Planner<'_> {
    /// The work from the header of the loop that is being judged to the end of `node`.
    fn up_to(&mut self, node: Node) -> Unpolled {
        let (mut work, mut header) = (self.within[node], self.shape.nest.header_of(node));
        while let Some(mut link) = self.links[header] {
            // Halving the chain keeps exits from deep nests cheap.
            if let Some((further, more)) = self.links[link.0] {
                link = (further, then(more, link.1));
                self.links[header] = Some(link);
            }
            (header, work) = (link.0, then(link.1, work));
        }
        work
    }

    /// Measures one trip, and returns its peak and whether it has a safepoint.
    fn measure(&mut self, looping: &Loop) -> (u128, bool) {
        let Shape { graph, nest, .. } = self.shape;
        let (mut peak, mut collects) = (Some(0), false);
        for &node in &looping.members {
            let sources = graph.predecessors(node).filter(|&from| nest.goes_forward(from, node));
            let before = match node == looping.header {
                true => Some(0),
                false => sources.filter_map(|source| self.up_to(source)).max(),
            };
            if nest.header_of(node) == looping.header {
                let (cost, polled) = (self.costs[node], self.polled_ends[node]);
                let after = then(before, Some(cost.work));
                self.within[node] = after.filter(|_| !cost.polls && !polled);
                (peak, collects) = (peak.max(after), collects || cost.collects || polled);
            } else {
                let inner = self.judged[node];
                self.links[node] = Some((looping.header, then(before, inner.earlier_trips)));
                peak = peak.max(then(before, Some(inner.peak)));
                collects |= inner.collects;
            }
        }
        (peak.unwrap_or_default(), collects)
    }

    fn judge(&mut self, looping: &Loop) -> Judged {
        let (graph, (peak, collects)) = (self.shape.graph, self.measure(looping));
        let around: Vec<Unpolled> =
            looping.back_edges.iter().map(|&edge| self.up_to(graph.source(edge))).collect();
        let trip = then(around.iter().copied().max().flatten(), Some(1));
        let verdict = trip.map_or(Verdict::Stops, |trip| self.verdict(looping, trip, collects));
        let mut free = Vec::new();
        for (&edge, work) in looping.back_edges.iter().zip(around) {
            self.plan.verdicts.push((edge, work.map_or(Verdict::Stops, |_| verdict)));
            free.extend(work.map(|_| edge));
        }

        let earlier = match (verdict, &free[..]) {
            (Verdict::Stops, _) => 0,
            (Verdict::Counted(trips) | Verdict::Stripped(trips), _) => trips * trip.unwrap_or(0),
            (Verdict::Polled, &[edge]) => {
                self.plan.polls.push(Site::BackEdge(edge));
                self.within[graph.source(edge)].take_if(|_| self.rules.polls_before_branches);
                0
            }
            // One poll serves all its back edges.
            (Verdict::Polled, _) => {
                self.plan.polls.push(Site::Header(looping.header));
                return Judged { earlier_trips: None, peak: 0, collects: true };
            }
        };
        Judged {
            earlier_trips: Some(earlier),
            peak: peak.saturating_add(earlier),
            collects: collects || matches!(verdict, Verdict::Polled | Verdict::Stripped(_)),
        }
    }

    /// For a loop that can be gone round without a poll, with at most `trip` work.
    fn verdict(&self, looping: &Loop, trip: u128, collects: bool) -> Verdict {
        let trips = self.shape.trips.get(&looping.header).copied().unwrap_or_default();
        let Some(limit) = self.rules.limit.filter(|_| !trips.is_no_loop) else {
            return if trips.is_no_loop { Verdict::Counted(0) } else { Verdict::Polled };
        };
        // Half, so that what surrounds the loop has some left. A power of two leaves a vectorised
        // loop no remainder.
        let strip = (limit.div_ceil(2) / trip).checked_ilog2().map_or(0, |bits| 1 << bits);
        match trips.most {
            Some(most) if most <= limit / trip => Verdict::Counted(most),
            _ if trips.can_be_stripped && !collects && strip >= SHORTEST_STRIP => {
                Verdict::Stripped(strip)
            }
            _ => Verdict::Polled,
        }
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::graph::testing::{any_graph, graph};

    fn with_shape<R>(graph: &Graph, trips: &[(usize, u128)], work: impl FnOnce(Shape) -> R) -> R {
        let bound =
            |&(node, most)| (Node::new(node), Trips { most: Some(most), ..Trips::default() });
        let returns =
            &Vec::from_iter(graph.nodes().filter(|&node| graph.outgoing(node).is_empty()));
        let (nest, trips) = (&Nest::new(graph), &trips.iter().map(bound).collect());
        work(Shape { graph, nest, trips, returns })
    }

    fn rules(limit: u128) -> Rules {
        Rules { limit: Some(limit), polls_before_branches: true }
    }

    fn two_deep(trips: &[(usize, u128)]) -> Plan {
        let nested = graph(5, &[(0, 1), (1, 2), (2, 2), (2, 3), (3, 1), (3, 4)]);
        with_shape(&nested, trips, |shape| plan(shape, &SecondaryMap::new(), rules(1000)))
    }

    #[test]
    fn nested_loops_multiply() {
        assert_eq!(two_deep(&[(1, 9), (2, 99)]).polls, []);
        assert_eq!(two_deep(&[(1, 11), (2, 99)]).polls, [Site::BackEdge(Edge::new(4))]);
    }

    #[test]
    fn a_poll_that_every_trip_passes_serves_the_outer_loop() {
        let plan = two_deep(&[]);
        assert_eq!(plan.polls, [Site::BackEdge(Edge::new(2))]);
        assert!(plan.always_polls);
    }

    /// Walks the graph as `choices` say, within the bounds of its loops. Returns the work before the
    /// first poll, the most between two, and whether it returned without any.
    fn walk(
        shape: Shape,
        costs: &SecondaryMap<Node, Cost>,
        plan: &Plan,
        choices: &[usize],
    ) -> (u128, u128, bool) {
        let graph = &shape.graph;
        let mut repeats = SecondaryMap::<Node, u128>::new();
        let (mut gaps, mut node, mut returned) = (vec![0], Node::ROOT, false);
        for choice in choices.iter().cycle().take(2000) {
            let polls_at = |site| plan.polls.contains(&site);
            gaps.extend(polls_at(Site::Header(node)).then_some(0));
            *gaps.last_mut().unwrap() += costs[node].work;
            let ends_in_poll = graph.outgoing(node).iter().any(|&e| polls_at(Site::BackEdge(e)));
            gaps.extend((costs[node].polls || ends_in_poll).then_some(0));

            let is_natural = |edge| shape.nest.loops.iter().any(|l| l.back_edges.contains(&edge));
            let is_open = |&edge: &Edge| {
                let most = shape.trips.get(&graph.target(edge)).and_then(|trips| trips.most);
                !is_natural(edge) || most.is_none_or(|most| repeats[graph.target(edge)] < most)
            };
            let open: Vec<Edge> = graph.outgoing(node).iter().copied().filter(is_open).collect();
            returned = graph.outgoing(node).is_empty();
            let Some(&edge) = open.get(choice % open.len().max(1)) else { break };
            node = graph.target(edge);
            repeats[node] = if is_natural(edge) { repeats[node] + 1 } else { 0 };
            *gaps.last_mut().unwrap() +=
                u128::from(is_natural(edge) && !plan.polls.contains(&Site::Header(node)));
        }
        (gaps[0], gaps.iter().copied().max().unwrap(), returned && gaps.len() == 1)
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn no_walk_does_more_than_the_plan_says(
            graph in any_graph(),
            nodes in vec((0..4u128, 0..6u8, 0..8u128), 13),
            choices in vec(0..6usize, 1..40),
        ) {
            const LIMIT: u128 = 40;
            let mut costs = SecondaryMap::new();
            let mut trips = Vec::new();
            for (node, &(work, poll, most)) in graph.nodes().zip(&nodes) {
                costs[node] = Cost { work, polls: poll == 0, collects: poll == 0 };
                trips.extend((most > 0).then_some((node.index(), most)));
            }
            let plan = with_shape(&graph, &trips, |shape| plan(shape, &costs, rules(LIMIT)));
            let (first, longest, returned_unpolled) =
                with_shape(&graph, &trips, |shape| walk(shape, &costs, &plan, &choices));
            prop_assert!(first <= plan.work);
            prop_assert!(longest <= 2 * (LIMIT + 4) * Nest::new(&graph).loops.len() as u128);
            prop_assert!(!(plan.always_polls && returned_unpolled));
        }
    }
}
