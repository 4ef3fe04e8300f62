//! At which statepoints a piece of stack memory exists.
//!
//! Its life starts at its alloca or at a lifetime marker, and ends at a marker or where the stack is
//! restored. The collector must not read it outside its life, when other data may have its place.

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Op, Value},
};
use hashbrown::HashMap;

use crate::{
    graph::{Direction, DominatorTree, END, Node, Point, START, Sweep},
    model::{Flow, Kind, Meaning, accesses_through, constant_integer, made_by},
};

/// The lifetime markers of the memory at `address`.
pub fn markers(address: Value<'_>) -> impl Iterator<Item = Op<'_>> {
    let users = address.uses().map(|(user, _)| user);
    users.filter(|user| matches!(user.kind(), Kind::LifeStart | Kind::LifeEnd))
}

pub enum Life {
    /// It has a fixed size, and can be given the function's whole run.
    Whole,
    /// It exists at the statepoints with these indices, and at no others.
    Scoped(Vec<usize>),
}

impl Life {
    pub fn statepoints(&self, timeline: &Timeline) -> Vec<usize> {
        match self {
            Self::Whole => (0..timeline.statepoints.len()).collect(),
            Self::Scoped(statepoints) => statepoints.clone(),
        }
    }
}

/// What the memory may be at one place, as a set.
type States = u8;
const ABSENT: States = 1;
/// Allocated, but outside its markers.
const DORMANT: States = 2;
const LIVE: States = 4;

/// The ops of a function that matter to the lives of its stack memory.
pub struct Timeline<'a, 'c> {
    flow: &'a Flow<'c>,
    dominators: DominatorTree,
    events: SecondaryMap<Node, Vec<Op<'c>>>,
    /// The block of each of them, and its position among that block's.
    places: HashMap<Op<'c>, (Node, usize)>,
    pub statepoints: Vec<Statepoint<'c>>,
    indices: HashMap<Op<'c>, usize>,
    /// Where the statepoints are.
    points: BTreeSet<Point>,
}

impl<'a, 'c> Timeline<'a, 'c> {
    pub fn new(flow: &'a Flow<'c>) -> Self {
        let (events, places, statepoints, indices, points) = Default::default();
        let dominators = DominatorTree::new(&flow.graph);
        let mut timeline = Self { flow, dominators, events, places, statepoints, indices, points };
        use Kind::{LifeEnd, LifeStart, StackRestore, StackSave, StackSlot};
        let matters = |op: Op| {
            matches!(op.kind(), StackSlot | StackSave | StackRestore | LifeStart | LifeEnd)
        };
        for (node, block) in &flow.blocks {
            for op in block.ops() {
                if let Some(statepoint) = Statepoint::of(op) {
                    timeline.indices.insert(op, timeline.statepoints.len());
                    timeline.statepoints.push(statepoint);
                    timeline.points.insert((node, timeline.events[node].len() as u32 + 1));
                } else if !matters(op) {
                    continue;
                }
                timeline.places.insert(op, (node, timeline.events[node].len()));
                timeline.events[node].push(op);
            }
        }
        timeline
    }

    /// The life of an alloca or an argument, or else a statepoint at which that is not clear.
    ///
    /// If the function `is_crowded` with such memory, a long life is made whole, to share a listing.
    pub fn life_of(&self, address: Value<'c>, is_crowded: bool) -> Result<Life, usize> {
        let Some(alloca) = address.defining_op() else {
            return Ok(Life::Whole);
        };
        // It is in a region that has stayed whole, so there is no statepoint inside.
        let Some(&(home, _)) = self.places.get(&alloca) else {
            return Ok(Life::Scoped(Vec::new()));
        };
        let is_fixed = constant_integer(alloca.operand(0)).is_some();
        if is_fixed && home == Node::ROOT {
            return Ok(self.between_markers(alloca, is_crowded).map_or(Life::Whole, Life::Scoped));
        }
        let (states, piles_up) = self.states(alloca);
        let with = |test: fn(States) -> bool| {
            let states = &states;
            (0..states.len()).filter(move |&index| test(states[index]))
        };
        let unclear = with(|states| states & LIVE != 0 && states != LIVE).next();
        // An earlier trip's memory is out of reach unless its address has gone somewhere.
        let hides_others = piles_up && accesses_through(address).is_none();
        let live = Vec::from_iter(with(|states| states == LIVE));
        match unclear.or(live.first().copied().filter(|_| hides_others)) {
            None => Ok(Life::Scoped(live)),
            Some(_) if is_fixed && !hides_others => Ok(Life::Whole),
            Some(statepoint) => Err(statepoint),
        }
    }

    /// The statepoints in the life of a slot that is made once, unless it may be live at one of them
    /// and may not. This takes time for that life, and not for the whole function.
    fn between_markers(&self, alloca: Op<'c>, is_crowded: bool) -> Option<Vec<usize>> {
        const LONG_LIFE: usize = 64;
        let point = |op| self.places.get(&op).map(|&(node, index)| (node, index as u32 + 1));
        let all = Vec::from_iter(markers(alloca.result()));
        let (mut starts, ends): (Vec<Op>, Vec<Op>) =
            all.iter().partition(|op| op.kind() == Kind::LifeStart);
        starts.extend(starts.is_empty().then_some(alloca));
        let sweep = |stops: &[Op<'c>]| {
            Sweep::new(
                &self.flow.graph,
                Direction::Forward,
                stops.iter().filter_map(|&op| point(op)),
            )
        };
        let live =
            (!all.is_empty()).then(|| sweep(&ends).beyond(starts.into_iter().filter_map(point)))?;
        let is_mixed = |&(node, position): &Point| {
            position == START
                && self.flow.graph.predecessors(node).any(|it| !live.covers((it, END)))
        };
        let mixed = live.stretches().into_iter().map(|stretch| *stretch.start()).filter(is_mixed);
        let is_clear = sweep(&all).beyond(mixed).among(&self.points).next().is_none();
        let is_long = is_crowded && live.among(&self.points).nth(LONG_LIFE).is_some();
        let index =
            |(node, position): Point| self.indices[&self.events[node][position as usize - 1]];
        (is_clear && !is_long).then(|| live.among(&self.points).map(index).collect())
    }

    /// The states at each statepoint, and whether the alloca can run again while its memory lives.
    fn states(&self, alloca: Op<'c>) -> (Vec<States>, bool) {
        let dominates = self.dominators.dominance();
        let precedes = |first: Op<'c>, second: Op<'c>| {
            let places = self.places.get(&first).zip(self.places.get(&second));
            places.is_some_and(|(a, b)| if a.0 == b.0 { a.1 < b.1 } else { dominates(a.0, b.0) })
        };
        let is_marked = markers(alloca.result()).any(|marker| marker.kind() == Kind::LifeStart);
        let is_own = |marker: Op<'c>| marker.operand(0) == alloca.result();

        let (mut at_statepoints, mut piles_up) = (vec![0; self.statepoints.len()], false);
        let mut at_entries: Vec<States> = vec![0; self.flow.blocks.len()];
        let mut open = vec![(Node::ROOT, ABSENT)];
        while let Some((node, arriving)) = open.pop() {
            let mut states = at_entries[node.index()] | arriving;
            if std::mem::replace(&mut at_entries[node.index()], states) == states {
                continue;
            }
            for &op in &self.events[node] {
                if let Some(&index) = self.indices.get(&op) {
                    at_statepoints[index] |= states;
                } else if op == alloca {
                    piles_up |= states & LIVE != 0;
                    states = if is_marked { DORMANT } else { LIVE };
                } else if op.kind() == Kind::LifeStart && is_own(op) {
                    states = LIVE;
                } else if op.kind() == Kind::LifeEnd && is_own(op) {
                    states = DORMANT;
                } else if op.kind() == Kind::StackRestore {
                    states = match stack_save(op.operand(0)) {
                        Some(save) if precedes(save, alloca) => ABSENT,
                        Some(save) if precedes(alloca, save) => states,
                        _ => states | ABSENT,
                    };
                }
            }
            open.extend(self.flow.graph.successors(node).map(|next| (next, states)));
        }
        (at_statepoints, piles_up)
    }
}

/// The `llvm.stacksave` that gives `saved`, seen through a slot that is written once, as unoptimised
/// code has it.
fn stack_save(saved: Value<'_>) -> Option<Op<'_>> {
    let Some(load) = made_by(saved, Kind::Load) else {
        return made_by(saved, Kind::StackSave);
    };
    let uses = made_by(load.operand(0), Kind::StackSlot)?.result().uses();
    match Vec::from_iter(uses.filter(|(user, _)| user.kind() != Kind::Load))[..] {
        [(store, 1)] if store.kind() == Kind::Store => made_by(store.operand(0), Kind::StackSave),
        _ => None,
    }
}
