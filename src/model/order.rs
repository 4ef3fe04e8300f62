//! Which ops of a function may run between which others.

use std::collections::BTreeSet;

use gc_mlir_dialects::ir::{Block, Op, Region, Type, Value};
use hashbrown::HashMap;

use super::{Flow, Kind, Meaning, body_of, has_inside, home_of, is_literal, made_by, slot_type};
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

/// Whether `value` has a reference inside it, or is a stack slot that has, under any strategy.
pub fn is_or_holds_reference(value: Value) -> bool {
    let held = made_by(value, Kind::StackSlot).and_then(slot_type).unwrap_or(value.ty());
    held.is_gc_operand() || has_inside(held, Type::members, Type::is_gc_operand)
}

/// A use of such a value in a function that gets no roots, and a call that lies between it and the
/// definition. A store defines its slot anew.
pub fn first_stale_use<'c>(
    function: Op<'c>,
    may_collect: impl Fn(Op<'c>) -> bool,
) -> Option<[Op<'c>; 2]> {
    let body = body_of(function)?;
    let order = Order::new(body, may_collect);
    let arguments = body.blocks().flat_map(Block::arguments);
    let values = arguments.chain(function.descendants().flat_map(Op::results));
    values.filter(|&it| is_or_holds_reference(it) && !is_literal(it)).find_map(|value| {
        let users = value
            .uses()
            .filter(|it| !matches!(it.0.kind(), Kind::LifeStart | Kind::LifeEnd | Kind::Debug));
        let slot = made_by(value, Kind::StackSlot);
        let (stores, reads): (Vec<_>, Vec<_>) =
            users.partition(|&(op, at)| slot.is_some() && (op.kind(), at) == (Kind::Store, 1));
        let reads = || reads.iter().map(|read| read.0);
        let call = match slot {
            Some(slot) => {
                let life = order.sweep(
                    Direction::Backward,
                    reads(),
                    stores.iter().map(|it| it.0).chain([slot]),
                );
                order.op_at(life.among(&order.safepoints).next()?)
            }
            None => order.crossed_by(value)?,
        };
        let later = order.sweep(Direction::Forward, [call], []);
        Some([reads().find(|&op| order.point(op).is_some_and(|at| later.covers(at)))?, call])
    })
}
