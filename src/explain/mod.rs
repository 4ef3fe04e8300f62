//! What `gc-mlir explain` shows. It passes on what the optimiser, placement and the rewrite have
//! decided.

mod allocations;
mod causes;

pub use allocations::{Allocation, allocations};
pub use causes::Cause;
use causes::Causes;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Block, Location, Op},
    pass::Reported,
};
use hashbrown::HashMap;

pub use crate::rewrite::lifetimes::{Definition, LaterUse, Lifetimes};
use crate::{
    model::{Function, Meaning, Program, attr},
    place::Placement,
};

/// What happened to one managed function.
pub struct Account<'c> {
    /// The function, rewritten.
    pub function: Op<'c>,
    /// The name of its strategy.
    pub strategy: &'c str,
    /// Why placement has put no poll at its entry, if it has not.
    pub no_entry_poll: Option<String>,
    /// In the order of the input.
    pub safepoints: Vec<Safepoint<'c>>,
    /// Those that have stayed, and then those that have gone.
    pub allocations: Vec<Allocation<'c>>,
    /// Each back edge counts as one.
    pub loops: Vec<Loop<'c>>,
    /// The successors of each block, by their positions.
    pub blocks: Vec<Vec<usize>>,
}

/// A statepoint of the rewritten function.
pub struct Safepoint<'c> {
    /// The op of the input that it stands for.
    pub location: Location<'c>,
    /// Why it is there.
    pub cause: Cause,
    /// The position of its block.
    pub block: usize,
    /// What crosses it.
    pub lifetimes: Lifetimes<'c>,
}

/// What placement has decided about a loop.
pub struct Loop<'c> {
    /// The loop, or the branch of its back edge.
    pub location: Location<'c>,
    /// Whether it has a poll of its own.
    pub is_polled: bool,
    /// Why, or why not.
    pub reason: String,
}

/// Has `rewrite` rewrite each program in `root`, which has had these `placements`, and give the
/// lifetimes at its statepoints.
pub fn watch<'c>(
    root: Op<'c>,
    placements: Vec<(Op<'c>, Placement<'c>)>,
    mut allocations: HashMap<Op<'c>, Vec<Allocation<'c>>>,
    rewrite: impl Fn(&Program<'c>) -> Result<HashMap<Op<'c>, Lifetimes<'c>>, Reported>,
) -> Result<Vec<Account<'c>>, Reported> {
    let (mut placements, mut accounts) = (HashMap::<_, _>::from_iter(placements), Vec::new());
    for program in Program::all(root)?.iter().filter(|program| !program.functions.is_empty()) {
        let shown = program.functions.iter().filter(|f| !f.op.has(attr::UNFINISHED));
        let mut watched = Vec::new();
        for function in shown {
            let placement = placements.remove(&function.op).unwrap_or_default();
            watched.push((function, Causes::mark(program, function, &placement)?, placement));
        }
        let mut lifetimes = rewrite(program)?;
        for (function, causes, placement) in watched {
            let account = account(program, function, causes, &placement, &mut lifetimes);
            let allocations = allocations.remove(&function.op).unwrap_or_default();
            accounts.push(Account { allocations, ..account });
        }
    }
    Ok(accounts)
}

fn account<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    mut causes: Causes<'c>,
    placement: &Placement<'c>,
    lifetimes: &mut HashMap<Op<'c>, Lifetimes<'c>>,
) -> Account<'c> {
    let positions: HashMap<Block, usize> = function.body.blocks().zip(0..).collect();
    let successors = |block: Block<'c>| {
        let targets = block.terminator().into_iter().flat_map(Op::successors);
        targets.map(|target| positions[&target]).collect()
    };
    let mut safepoints = Vec::new();
    for statepoint in function.op.children().filter_map(Statepoint::of) {
        let op = statepoint.op();
        let (order, cause) = causes.of(program, statepoint);
        let mut lifetimes = lifetimes.remove(&op).unwrap_or_default();
        causes.complete(op, &mut lifetimes);
        let block = positions[&op.block()];
        safepoints.push((order, Safepoint { location: op.location(), cause, block, lifetimes }));
    }
    safepoints.sort_by_key(|entry| entry.0);
    let loops = placement.loops.iter().map(|&(location, verdict)| Loop {
        location,
        is_polled: verdict.is_polled(),
        reason: verdict.reason(),
    });
    Account {
        function: function.op,
        strategy: function.strategy.name,
        no_entry_poll: placement.why_no_entry_poll(),
        safepoints: safepoints.into_iter().map(|entry| entry.1).collect(),
        allocations: Vec::new(),
        loops: loops.collect(),
        blocks: function.body.blocks().map(successors).collect(),
    }
}
