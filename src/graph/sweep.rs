//! What can be reached from some points of a graph whose nodes are runs, without passing others.

use std::{collections::BTreeSet, ops::RangeInclusive};

use hashbrown::HashMap;

use super::{Graph, Node};

/// A place in a run. Those of ops lie strictly between [`START`] and [`END`].
pub type Point = (Node, u32);
pub const START: u32 = 0;
pub const END: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// The points that have been reached so far. A stop is reached, but not passed.
///
/// It takes time for each run that it enters, and none for the ops in it.
pub struct Sweep<'a> {
    graph: &'a Graph,
    direction: Direction,
    /// Inside this type, positions count in the direction of the sweep.
    stops: BTreeSet<Point>,
    /// The first position that is reached of each stretch, by the stop or the end that it leads to.
    stretches: HashMap<Point, u32>,
}

impl<'a> Sweep<'a> {
    pub fn new(
        graph: &'a Graph,
        direction: Direction,
        stops: impl IntoIterator<Item = Point>,
    ) -> Self {
        let mut sweep =
            Self { graph, direction, stops: BTreeSet::new(), stretches: HashMap::new() };
        sweep.stops = stops.into_iter().map(|point| sweep.turned(point)).collect();
        sweep
    }

    fn turned(&self, (node, position): Point) -> Point {
        (node, if self.direction == Direction::Forward { position } else { END - position })
    }

    fn end_of(&self, point @ (node, _): Point) -> Point {
        self.stops.range(point..=(node, END)).next().copied().unwrap_or((node, END))
    }

    /// Goes on from just beyond each of `starts`.
    pub fn beyond(mut self, starts: impl IntoIterator<Item = Point>) -> Self {
        self.extend(starts);
        self
    }

    /// The same, in place.
    pub fn extend(&mut self, starts: impl IntoIterator<Item = Point>) {
        let starts = starts.into_iter().map(|start| self.turned(start));
        let mut open = Vec::from_iter(starts.map(|(node, position)| (node, position + 1)));
        while let Some(point @ (node, first)) = open.pop() {
            let end = self.end_of(point);
            let is_new = !self.stretches.contains_key(&end);
            self.stretches.entry(end).and_modify(|it| *it = first.min(*it)).or_insert(first);
            if is_new && end.1 == END {
                let enter = |next| open.push((next, START));
                match self.direction {
                    Direction::Forward => self.graph.successors(node).for_each(enter),
                    Direction::Backward => self.graph.predecessors(node).for_each(enter),
                }
            }
        }
    }

    pub fn covers(&self, point: Point) -> bool {
        let point = self.turned(point);
        self.stretches.get(&self.end_of(point)).is_some_and(|&first| first <= point.1)
    }

    /// All that is reached, in order.
    pub fn stretches(&self) -> Vec<RangeInclusive<Point>> {
        let ends = self.stretches.iter().map(|(&end, &first)| [(end.0, first), end]);
        let mut ends = Vec::from_iter(ends.map(|ends| ends.map(|it| self.turned(it))));
        ends.sort_unstable();
        ends.into_iter().map(|[first, last]| first.min(last)..=first.max(last)).collect()
    }

    /// Those of `points` that are reached, in order.
    pub fn among<'p>(&self, points: &'p BTreeSet<Point>) -> impl Iterator<Item = Point> + use<'p> {
        self.stretches().into_iter().flat_map(|stretch| points.range(stretch).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::testing::graph;

    fn at(node: usize, position: u32) -> Point {
        (Node::from_index(node as _), position)
    }

    #[test]
    fn a_stop_is_reached_but_not_passed() {
        let line = graph(3, &[(0, 1), (1, 2)]);
        let sweep = Sweep::new(&line, Direction::Forward, [at(1, 2)]).beyond([at(0, 2)]);
        let all = BTreeSet::from([at(0, 2), at(0, 3), at(1, 2), at(1, 3), at(2, 1)]);
        assert_eq!(Vec::from_iter(sweep.among(&all)), [at(0, 3), at(1, 2)]);
    }

    #[test]
    fn a_backward_sweep_comes_round_a_loop_to_its_own_start() {
        let looping = graph(3, &[(0, 1), (1, 1), (1, 2)]);
        let sweep = Sweep::new(&looping, Direction::Backward, [at(0, 5)]).beyond([at(1, 3)]);
        assert!([at(1, 3), at(1, END), at(0, 5)].into_iter().all(|point| sweep.covers(point)));
        assert!(![at(0, 4), at(2, START)].into_iter().any(|point| sweep.covers(point)));
    }
}
