//! Finished statepoints. A live list is no use: it is made anew from the relocates that survive.

use gc_mlir_dialects::{
    gc::{Continuation, Relocate, Segment, Statepoint},
    ir::{Op, Value},
};
use gc_mlir_patterns::{
    engine::{Definition, Point, ValueId},
    facts::Facts,
    term::Operator,
};
use hashbrown::{HashMap, HashSet};
use smallvec::smallvec;

use super::Scanner;
use crate::simplify::handles::{Handle, Operand, Site};

/// The point in front of a statepoint, and its live list.
pub struct Before(Point, Vec<ValueId>);

impl<'c> Scanner<'_, 'c> {
    /// Reads a statepoint, and the projections in its block. Returns the op behind those.
    pub fn statepoint(&mut self, statepoint: Statepoint<'c>) -> Option<Op<'c>> {
        let (op, site, mut fixed) = (statepoint.op(), self.sites.len(), Vec::new());
        let live = statepoint.operands(Segment::Live).map(|value| {
            self.numbers.get(&value).copied().unwrap_or_else(|| {
                fixed.push(value);
                let ty = Some(self.types.number(value.ty()));
                self.add(Handle::Leaf(value), Definition::Opaque(Facts::default()), ty)
            })
        });
        let live = live.collect();
        self.sites.push(Before(self.here, live));
        self.handles.sites.push(Site { statepoint, fixed });
        self.record_uses(op, 0..statepoint.positions(Segment::Live).start);

        self.pass(op);
        self.here.epoch = (self.flow.blocks.len() + site) as u32;
        if statepoint.landing_pad().is_none() {
            return self.projections(statepoint.on_return(), site);
        }
        let ways = statepoint.continuations().filter(|way| way.projections().next().is_some());
        self.ways.extend(ways.map(|way| (way.block(), (way, site))));
        None
    }

    /// Reads the projections on one way out of a statepoint. Returns the op behind them.
    pub fn projections(&mut self, way: Continuation<'c>, site: usize) -> Option<Op<'c>> {
        let mut next = match self.here.index {
            0 => way.block().ops().next(),
            _ => self.handles.ops.last()?.next(),
        };
        let projections = gather(way, &mut next);
        projections.iter().for_each(|&projection| self.pass(projection));
        let token =
            self.add(Handle::Token { way, site }, Definition::Token(self.sites[site].0), None);

        let (statepoint, op) = (way.statepoint(), way.statepoint().op());
        let deopt = statepoint.positions(Segment::Deopt).map(|at| (op.operand(at), at));
        let deopt: HashMap<Value, usize> = deopt.collect();
        for projection in projections {
            let Some(relocate) = Relocate::of(projection) else {
                self.opaque_results(projection);
                continue;
            };
            let indices = (relocate.base_index(), relocate.derived_index());
            let [base, derived] = [indices.0, indices.1].map(|index| self.sites[site].1[index]);
            let definition = Definition::Op(Operator::Relocate, smallvec![token, base, derived]);
            let handle = Handle::Relocate { op: projection, token, indices };
            let number = self.add(handle, definition, self.input.values[derived].ty);
            self.numbers.insert(projection.result(), number);
            if !deopt.is_empty()
                && let Some(&position) = deopt.get(&statepoint.live(indices.1))
            {
                self.input.pinned.push(number);
                self.handles.pinned.push(Operand { op, position, negated: false });
            }
        }
        next
    }
}

/// Steps `next` over the projections that stand there, moves all others in front of it, and returns
/// them all.
fn gather<'c>(way: Continuation<'c>, next: &mut Option<Op<'c>>) -> Vec<Op<'c>> {
    let mut run = Vec::new();
    while let Some(op) = next.filter(|op| op.operands().next() == Some(way.token())) {
        run.push(op);
        *next = op.next();
    }
    if let Some(next) = next.filter(|_| way.projections().count() > run.len()) {
        let near: HashSet<Op> = run.iter().copied().collect();
        let strays: Vec<Op> = way.projections().filter(|op| !near.contains(op)).collect();
        for stray in strays.into_iter().rev() {
            stray.move_before(next);
            run.push(stray);
        }
    }
    run
}
