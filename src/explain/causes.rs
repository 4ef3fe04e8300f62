//! Follows each op that may collect through its expansion. Inlined code takes the location of the
//! op that it replaces, so each of those ops gets a location of its own.

use gc_mlir_dialects::{
    gc::{Relocate, Statepoint},
    ir::{Attribute, Callee, Location, Name, Op},
};
use hashbrown::{HashMap, HashSet};

use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{Collects, Function, Kind, Meaning, Program, attr, body_of, direct_callee, is_foreign},
    place::Placement,
    rewrite::lifetimes::{Definition, LaterUse, Lifetimes, Live},
};

/// Why a statepoint is there.
#[derive(Clone)]
pub struct Cause {
    /// One of `call`, `allocation`, `entry-poll`, `loop-poll`, `poll` and `barrier`.
    pub kind: &'static str,
    /// The same as a sentence.
    pub reason: String,
}

fn cause(kind: &'static str, reason: impl Into<String>) -> Cause {
    Cause { kind, reason: reason.into() }
}

/// The causes in one function.
#[derive(Default)]
pub struct Causes<'c> {
    /// Each comes with its position in the input.
    marked: HashMap<Location<'c>, (usize, Cause)>,
    /// The roots of the statepoints that had theirs in the input.
    settled: HashMap<Op<'c>, Vec<Live<'c>>>,
    /// The foreign op that each callee has been made for.
    outlined: HashMap<Attribute<'c>, Name<'c>>,
}

impl<'c> Causes<'c> {
    pub fn mark(
        program: &Program<'c>,
        function: &Function<'c>,
        placement: &Placement<'c>,
    ) -> Outcome<'c, Self> {
        let mut causes = Self::default();
        let (entry, others) = placement.polls.split_at(placement.entry_polls);
        let loop_polls: HashSet<&Op> = others.iter().collect();
        for op in function.op.descendants() {
            let found = match op.kind() {
                Kind::Poll if entry.contains(&op) => {
                    cause("entry-poll", "the poll at the entry, so that recursion can be stopped")
                }
                Kind::Poll if loop_polls.contains(&op) => {
                    cause("loop-poll", "the poll of a loop, which could run long without one")
                }
                Kind::Poll => cause("poll", "a poll that the input has"),
                Kind::Alloc => {
                    let layout = op.inherent(attr::LAYOUT).expect("it is verified");
                    cause("allocation", format!("the allocation of {layout} may collect"))
                }
                Kind::HeapLoad => cause("barrier", "the read barrier may collect"),
                Kind::HeapStore => cause("barrier", "the write barrier may collect"),
                Kind::Statepoint => {
                    let statepoint = Statepoint::of(op).expect("its kind says so");
                    causes.settled.insert(op, settled_roots(statepoint));
                    causes.outlined_op(program, op).unwrap_or_else(|| call(program, statepoint))
                }
                Kind::Call if program.calls.classify(op) == Collects::Lowered => {
                    let help = "explain the module that it came from, or use `gc-mlir maps`";
                    let message = "this statepoint has been lowered already";
                    return Err(Diagnostic::error(op.location(), message, help));
                }
                _ => continue,
            };
            let position = causes.marked.len();
            op.set_location(op.location().named(&format!("site {position}")));
            causes.marked.insert(op.location(), (position, found));
        }
        Ok(causes)
    }

    fn outlined_op(&mut self, program: &Program<'c>, call: Op<'c>) -> Option<Cause> {
        let symbol = direct_callee(call)?;
        let callee = program.symbol(symbol).filter(|op| op.has(attr::UNFINISHED))?;
        let name = callee.children().find(|&op| is_foreign(op))?.name();
        self.outlined.insert(symbol, name);
        Some(cause("allocation", format!("the op {name} may collect")))
    }

    /// The cause of a statepoint of the rewritten function, and its position in the input.
    pub fn of(&self, program: &Program<'c>, statepoint: Statepoint<'c>) -> (usize, Cause) {
        let marked = self.marked.get(&statepoint.op().location()).cloned();
        marked.unwrap_or_else(|| (usize::MAX, call(program, statepoint)))
    }

    /// Adds the roots that `statepoint` had already, and hides what only expansion has made.
    pub fn complete(&mut self, statepoint: Op<'c>, lifetimes: &mut Lifetimes<'c>) {
        lifetimes.live.splice(..0, self.settled.remove(&statepoint).unwrap_or_default());
        lifetimes.rematerialised.retain(|(value, _)| !self.marked.contains_key(&value.location));
        let roots = lifetimes.live.iter_mut().map(|root| &mut root.later_use);
        let pointers = lifetimes.rematerialised.iter_mut().map(|pointer| &mut pointer.1);
        for user in roots.chain(pointers).flatten() {
            if let Some(&name) = user.callee.and_then(|callee| self.outlined.get(&callee)) {
                (user.name, user.callee) = (name, None);
            }
        }
    }
}

fn call<'c>(program: &Program<'c>, statepoint: Statepoint<'c>) -> Cause {
    let Callee::Direct(symbol) = statepoint.callee() else {
        return cause("call", "an indirect call, whose callee may collect");
    };
    match program.symbol(symbol).and_then(body_of) {
        Some(_) => cause("call", format!("a call of {symbol}, which is not a leaf")),
        None => cause("call", format!("a call of {symbol}, which is not declared a leaf")),
    }
}

fn settled_roots(statepoint: Statepoint<'_>) -> Vec<Live<'_>> {
    let entry = |index| Definition::of(statepoint.live(index));
    let relocates = statepoint.projections().filter_map(Relocate::of);
    let roots = relocates.map(|relocate| {
        let (base, derived) = (relocate.base_index(), relocate.derived_index());
        let user = relocate.op().result().uses().last();
        Live {
            value: entry(derived),
            base: (base != derived).then(|| entry(base)),
            later_use: user.map(|(user, _)| LaterUse::of(user, entry(derived))),
        }
    });
    roots.collect()
}
