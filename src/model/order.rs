//! Which ops of a function may run between which others.

use std::collections::BTreeSet;

use gc_mlir_dialects::ir::{Op, Region, Value};
use hashbrown::HashMap;

use super::{Flow, home_of};
use crate::graph::{Direction, Point, START, Sweep};

/// The place of each op that can be reached, as it was when this was made.
pub struct Order<'c> {
    pub flow: Flow<'c>,
    points: HashMap<Op<'c>, Point>,
    /// Where a thread may stop.
    pub safepoints: BTreeSet<Point>,
}

impl<'c> Order<'c> {
    pub fn new(body: Region<'c>, is_safepoint: impl Fn(Op<'c>) -> bool) -> Self {
        let flow = Flow::of_runs(body);
        let in_run = |run| flow.ops(run).zip(START + 1..).map(move |(op, at)| (op, (run, at)));
        let points: HashMap<_, _> = flow.graph.nodes().flat_map(in_run).collect();
        let safepoints = points.iter().filter(|it| is_safepoint(*it.0)).map(|it| *it.1).collect();
        Self { flow, points, safepoints }
    }

    pub fn point(&self, op: Op<'c>) -> Option<Point> {
        self.points.get(&op).copied()
    }

    pub fn is_safepoint(&self, op: Op<'c>) -> bool {
        self.point(op).is_some_and(|point| self.safepoints.contains(&point))
    }

    /// The op at a point. This takes time for each that is ahead of it in its run.
    pub fn op_at(&self, (run, position): Point) -> Op<'c> {
        self.flow.ops(run).nth(position as usize - 1).expect("it is the point of an op")
    }

    /// What lies in `direction` from any of `starts`, as far as `stops`.
    pub fn sweep(
        &self,
        direction: Direction,
        starts: impl IntoIterator<Item = Op<'c>>,
        stops: impl IntoIterator<Item = Op<'c>>,
    ) -> Sweep<'_> {
        let stops = stops.into_iter().filter_map(|op| self.point(op));
        let starts = starts.into_iter().filter_map(|op| self.point(op));
        Sweep::new(&self.flow.graph, direction, stops).beyond(starts)
    }

    /// Where `value` is still to be used: from each of its uses, back to its definition.
    pub fn life_of(&self, value: Value<'c>) -> Sweep<'_> {
        let birth = match value.defining_op() {
            Some(op) => self.point(op),
            None => self.flow.node_of(home_of(value)).map(|run| (run, START)),
        };
        let uses = value.uses().filter_map(|(user, _)| self.point(user));
        Sweep::new(&self.flow.graph, Direction::Backward, birth).beyond(uses)
    }

    /// A safepoint that `value` is live across.
    pub fn crossed_by(&self, value: Value<'c>) -> Option<Op<'c>> {
        let birth = value.defining_op().and_then(|op| self.point(op));
        let crossed = self.life_of(value).among(&self.safepoints).find(|&it| Some(it) != birth);
        crossed.map(|point| self.op_at(point))
    }
}
