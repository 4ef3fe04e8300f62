//! What the check of polls keeps of a function.

use cranelift_entity::PrimaryMap;
use gc_mlir_dialects::ir::Op;
use hashbrown::HashMap;

use super::trips;
use crate::{
    graph::{Edge, Graph, Node, components},
    model::{Collects, Flow, Hook, Kind, Meaning, Role, attr, is_declared_leaf},
    verify::subject::Subject,
};

#[derive(Default)]
pub struct Run<'c> {
    /// Its calls, as far as its first poll.
    pub calls: Vec<Op<'c>>,
    pub polls: bool,
}

pub struct Outline<'c> {
    pub flow: Flow<'c>,
    pub runs: PrimaryMap<Node, Run<'c>>,
    /// For each back edge that has a bound, how often in a row it can be taken.
    pub trips: HashMap<Edge, u128>,
    /// Whether placement has bounded its work. In any other function, each safepoint is taken for a
    /// poll.
    pub counts_calls: bool,
}

impl<'c> Outline<'c> {
    /// There is none if no polls are promised, or if those that are inlined cannot be recognised.
    pub fn of(subject: Subject<'_, 'c>) -> Option<Self> {
        let Subject { program, function, .. } = subject;
        let strategy = &function.strategy;
        // LLVM's strategies leave it to the user whether to place polls.
        let is_promised = strategy.polls && (!strategy.follows_llvm || function.is_placed());
        (is_promised && function.role == Role::Ordinary).then_some(())?;
        let counts_calls = strategy.bounds_work() && function.is_placed();
        let mut runs: PrimaryMap<Node, Run> =
            subject.flow.graph.nodes().map(|_| Run::default()).collect();
        for step in subject.steps() {
            let run = &mut runs[step.run];
            // A call that is declared a leaf is its author's promise.
            let is_inferred = || {
                !is_declared_leaf(step.op)
                    && program.callee(step.op).is_some_and(|it| it.has(attr::INFERRED_LEAF))
            };
            // Placement counts on no allocation, but stored text may.
            if matches!(step.kind, Kind::Poll | Kind::Alloc)
                || (step.collects.is_safepoint() && !counts_calls)
            {
                run.polls = true;
            } else if counts_calls
                && !run.polls
                && step.kind.calls()
                && (step.collects > Collects::Perhaps || is_inferred())
            {
                run.calls.push(step.op);
            }
        }
        let allocations = subject.copies_of(Hook::Allocate).unwrap_or_default();
        for (_, guards) in subject.copies_of(Hook::Poll)?.into_iter().chain(allocations) {
            guards.into_iter().for_each(|run| runs[run].polls = true);
        }
        let Subject { flow, dominators, .. } = subject;
        let mut outline = Self { flow, runs, trips: HashMap::new(), counts_calls };
        let (free, graph) = (components(&outline.unpolled(), |_| true), &outline.flow.graph);
        let component = |run: Node| free[run.as_u32() as usize];
        if graph.edges().any(|edge| component(graph.source(edge)) == component(graph.target(edge)))
        {
            outline.trips = trips::bounds(&outline.flow, &dominators.dominance());
        }
        Some(outline)
    }

    /// The graph of the ways that pass no poll.
    pub fn unpolled(&self) -> Graph {
        self.flow.graph.filtered(|edge| !self.runs[self.flow.graph.source(edge)].polls)
    }
}
