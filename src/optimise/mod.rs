//! What LLVM can no longer do once there are statepoints.
//!
//! LLVM inlines no statepoint's callee, turns no statepoint into a jump, promotes no slot that is a root,
//! and knows nothing of an object behind one. All else that it does works as well after the rewrite, so
//! it is left for then, when it cannot merge two addresses across a safepoint or make a derived pointer
//! escape.
//!
//! Inlining shows an object's whole life to [`escape`], whose values let the rules decide tests and find
//! callees, which can be inlined in their turn. So they take turns, until nothing changes.

mod branches;
mod callees;
mod copies;
mod dead;
mod escape;
mod inlining;
mod lifetimes;
mod memory;
mod numbering;
pub mod promotion;
mod recursion;

use std::sync::Mutex;

use gc_mlir_dialects::{
    ir::{Attribute, Location, Op, StructuredLowering},
    pass::Reported,
};

pub use self::escape::why_it_stays;
use crate::{
    diagnostic::{Outcome, all_or_report},
    edit::{flatten, prune},
    model::{Function, Hook, Kind, Meaning, Program, Role, attr, uncast},
};

/// How often the steps on one function are repeated. Each time dissolves objects one level deeper.
const MOST_ROUNDS: usize = 10;

/// An allocation that has gone, or has moved to where its object escapes.
pub struct Removed<'c> {
    pub function: Op<'c>,
    pub location: Location<'c>,
    pub layout: Attribute<'c>,
}

/// Replaces an op with something cheaper, and says whether it has.
pub type Rules<'a, 'c> = &'a (dyn Fn(Op<'c>) -> bool + Sync);

struct Optimiser<'a, 'c> {
    program: &'a Program<'c>,
    rules: Rules<'a, 'c>,
    /// Whether the location of inlined code says where it has come from, and through which call.
    keeps_frames: bool,
    lowering: StructuredLowering<'c>,
    removed: Mutex<Vec<Removed<'c>>>,
}

pub fn run<'c>(
    program: &Program<'c>,
    rules: Rules<'_, 'c>,
    keeps_frames: bool,
) -> Result<Vec<Removed<'c>>, Reported> {
    let lowering = StructuredLowering::new(program.module.context());
    let optimiser = Optimiser { program, rules, keeps_frames, lowering, removed: Mutex::default() };
    let keeps_lifetimes = program.has_layouts() && program.observes_lifetimes();
    all_or_report(program.map_functions(|function| {
        recursion::recursion_into_loop(program, function, &optimiser.lowering)?;
        if keeps_lifetimes && is_ordinary(function) {
            lifetimes::hold(function);
        }
        optimiser.tidy(function)
    }))?;
    inlining::run(&optimiser)?;
    if keeps_lifetimes {
        program
            .map_functions(|function| is_ordinary(function).then(|| lifetimes::release(function)));
    }
    Ok(optimiser.removed.into_inner().expect("no thread panics with it"))
}

/// Under LLVM's strategies, and where polls need deopt state, each call and allocation stays.
fn is_ordinary(function: &Function) -> bool {
    function.role == Role::Ordinary
        && function.strategy.bounds_work()
        && !function.is_placed()
        && !function.op.has(attr::OPTIMIZE_NONE)
}

/// Whether the steps that know the heap may run on a function.
fn can_be_tidied<'c>(program: &Program<'c>, function: &Function<'c>) -> bool {
    // An allocation that moves would find an address alive, which only the bundled runtime can pin.
    let hinders = |op: Op<'c>| {
        program.collects(function, op).moves_objects()
            || program.resumption(op).is_some()
            || (!function.has_bundled_runtime && function.strategy.exposes_address(op))
    };
    program.has_layouts()
        && is_ordinary(function)
        && function.strategy.hook(Hook::ReadBarrier).is_none()
        && !function.op.descendants().any(hinders)
}

impl<'c> Optimiser<'_, 'c> {
    /// Does all that concerns one function alone.
    fn tidy(&self, function: &Function<'c>) -> Outcome<'c> {
        let program = self.program;
        if !can_be_tidied(program, function) {
            return Ok(());
        }
        let is_new = |value| uncast(value).defining_op().is_some_and(|op| op.kind() == Kind::Alloc);
        self.flatten(function, |op| op.kind() == Kind::Alloc || op.operands().any(is_new))?;
        for round in 1..=MOST_ROUNDS {
            copies::share_constants(function);

            let flow = branches::simplify(function);
            memory::forward(program, &flow);
            let has_decided = numbering::run(program, &flow, self.rules);
            let removed = dead::remove(program, function, &flow);
            self.removed.lock().expect("no thread panics with it").extend(removed);
            let goes_on =
                || branches::open_selects(function) || escape::run(program, function, &flow);
            if round == MOST_ROUNDS || !(has_decided || goes_on()) {
                break;
            }
        }
        copies::share_dead_ends(function);
        prune(function.body);
        Ok(())
    }

    /// Lowers the `scf` ops around each `wanted` op, if there are no others around it.
    fn flatten(&self, function: &Function<'c>, wanted: impl Fn(Op<'c>) -> bool) -> Outcome<'c> {
        flatten(
            &self.lowering,
            function,
            |op| wanted(op) && can_be_flattened(function, op),
            |_| false,
        )
    }
}

fn can_be_flattened<'c>(function: &Function<'c>, op: Op<'c>) -> bool {
    let outer = |op: &Op<'c>| Some(op.block().parent()).filter(|&it| it != function.op);
    let mut around = std::iter::successors(outer(&op), outer);
    around.all(|op| matches!(op.kind(), Kind::If | Kind::For | Kind::Structured))
}
