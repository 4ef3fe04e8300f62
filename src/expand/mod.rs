//! Expansion: polls, allocations and barriers become the code that their strategy names.
//!
//! That code is a fast path and a slow call. The call needs roots, so this precedes the rewrite.

mod barriers;
mod blocking;
mod hooks;
mod initialisers;
mod native;
mod neighbours;
mod objects;
mod outline;

pub use blocking::mark_blocking_calls;

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Builder, Op, StructuredLowering, Value},
    pass::Reported,
};
use hashbrown::HashSet;
use hooks::Hooks;
pub use hooks::{check_hook, supply_missing_hooks};
use neighbours::Neighbours;
pub use objects::split_objects;
pub use outline::outline_allocations;

use crate::{
    analysis::Inventory,
    diagnostic::{Diagnostic, Outcome, all_or_report},
    edit::{flatten, hoist_stack_slots, inline, into_statepoint},
    model::{
        Build, Collects, Function, Hook, Kind, LENGTH_OFFSET, Meaning, Operator, Program, Role,
        Sign, attr,
    },
};

/// Larger arrays, and those of negative length, are asked for at this size. No heap can satisfy
/// that, and it cannot wrap around.
const LARGEST_ARRAY: i64 = 1 << 51;

/// An op at which a hook is inlined. For [`Hook::Remember`] it gives the object, and stays.
type Site<'c> = (Op<'c>, Hook);

/// Expands the `functions` that [`survey`] has picked.
pub fn run<'c>(
    program: &Program<'c>,
    functions: &[&Function<'c>],
    lowering: &StructuredLowering<'c>,
) -> Result<(), Reported> {
    let context = program.module.context();
    let remembered = barriers::prepare(program, lowering)?;

    let find = |function: &&Function<'c>| find_sites(function, &remembered, lowering);
    let sites = all_or_report(context.map_in_parallel(functions, find))?;
    let work = Vec::from_iter(functions.iter().copied().zip(sites).filter(|it| !it.1.is_empty()));

    let mut hooks = Hooks::default();
    for (function, sites) in &work {
        sites.iter().try_for_each(|&site| hooks.require(program, &function.strategy, site))?;
    }
    // A hook is copied only once it has its own barriers.
    let (first, others): (Vec<_>, Vec<_>) = work.iter().partition(|it| it.0.role == Role::Hook);
    for round in [first, others] {
        all_or_report(context.map_in_parallel(&round, |(function, sites)| {
            let mut called = initialisers::spare_llvm(function, sites.len());
            let is_ordinary = called.is_empty();
            called
                .extend(sites.iter().filter(|it| is_rare_allocation(function, it)).map(|it| it.0));
            let neighbours =
                if is_ordinary { Neighbours::of(program, function) } else { Neighbours::default() };
            let expander = Expander { program, hooks: &hooks, function, called, neighbours };
            hoist_stack_slots(function.entry(), function.entry());
            sites.iter().rev().try_for_each(|&site| expander.expand(site))
        }))?;
    }
    Ok(())
}

/// One on the way to a throw or a trap is not worth the code of a fast path.
fn is_rare_allocation(function: &Function, &(op, hook): &Site) -> bool {
    hook == Hook::Allocate
        && function.strategy.is_bundled(hook)
        && op.block() != function.entry()
        && op.block().terminator().is_some_and(|it| it.kind() == Kind::Unreachable)
}

/// Sees to the function's native calls, and says whether it takes part in the expansion.
pub fn survey<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    inventory: &Inventory<'c>,
) -> Outcome<'c, bool> {
    native::prepare(program, function, &inventory.calls)?;
    Ok(function.write_barriers().count() > 0
        || function.role == Role::Hook
        || inventory.has_own_ops)
}

/// The ops to expand, in order, once all of them stand in the function's own blocks.
fn find_sites<'c>(
    function: &Function<'c>,
    remembered: &HashSet<Op<'c>>,
    lowering: &StructuredLowering<'c>,
) -> Outcome<'c, Vec<Site<'c>>> {
    let is_replaced = |&op: &Op<'c>| function.strategy.hook_for(op).is_some();
    // Other threads copy a hook while this runs, and what it holds could never be expanded.
    if function.role == Role::Hook
        && let Some(op) = function.op.descendants().find(is_replaced)
    {
        let message = format!("a function that a strategy inlines cannot hold a {}", op.name());
        return Err(Diagnostic::error(op.location(), message, hooks::USE_PLAIN_OPS));
    }
    flatten(lowering, function, |op| is_replaced(&op), |_| false)?;
    let remember = |op| remembered.contains(&op).then_some(Hook::Remember);
    let site = |op| Some((op, function.strategy.hook_for(op).or_else(|| remember(op))?));
    Ok(function.op.children().filter_map(site).collect())
}

struct Expander<'a, 'c> {
    /// The allocations that get no fast path.
    called: HashSet<Op<'c>>,
    neighbours: Neighbours<'c>,
    program: &'a Program<'c>,
    hooks: &'a Hooks<'c>,
    function: &'a Function<'c>,
}

impl<'c> Expander<'_, 'c> {
    fn expand(&self, (site, hook): Site<'c>) -> Outcome<'c> {
        if let Some(object) = self.neighbours.take_from_first(site) {
            initialise(site, object, self.size_and_layout(site)[1]);
            site.replace_with([object]);
            return Ok(());
        }
        let code = match self.called.contains(&site) {
            true => self.hooks.allocation_by_call(&self.function.strategy),
            false => self.hooks.code(&self.function.strategy, hook),
        };
        let entry = self.function.entry();
        let arguments = match hook {
            Hook::Poll => Vec::new(),
            Hook::Allocate => self.size_and_layout(site).to_vec(),
            Hook::ReadBarrier => object_and_slot(site).to_vec(),
            Hook::WriteBarrier => [&object_and_slot(site)[..], &[site.operand(0)]].concat(),
            Hook::Remember => {
                let write = site.next().expect("it stands in front of a write");
                inline(code, write, &[site.result()], entry, drop);
                return Ok(());
            }
        };
        let mut adapted = Ok(());
        let adapt = |copy: Vec<Op<'c>>| {
            barriers::exempt(self.function, &copy);
            adapted = self.pass_deopt_state(site, copy);
        };
        let result = inline(code, site, &arguments, entry, adapt)
            .map(|value| Builder::before(site).cast(value, site.result().ty()));
        if let (Hook::Allocate, Some(object)) = (hook, result) {
            initialise(site, object, arguments[1]);
        }
        site.replace_with(result);
        adapted
    }

    /// Gives the deopt state of a poll to each safepoint in the code that stands for it.
    fn pass_deopt_state(&self, site: Op<'c>, mut copy: Vec<Op<'c>>) -> Outcome<'c> {
        let is_pending = |op: Op<'c>| self.program.collects(self.function, op) == Collects::Pending;
        let has_state = site.has(attr::HAS_DEOPT);
        copy.retain(|&op| has_state && is_pending(op));
        for op in copy {
            into_statepoint(self.program, op)?.set_deopt(&Vec::from_iter(site.operands()));
        }
        Ok(())
    }

    fn size_and_layout(&self, alloc: Op<'c>) -> [Value<'c>; 2] {
        use Operator::{Add, And, Minimum, Multiply};
        let builder = Builder::before(alloc);
        let name = alloc.inherent(attr::LAYOUT).expect("it is verified");
        let layout = self.program.layout(name);
        let alignment = i64::from(self.function.strategy.alignment);
        let padded = i64::from(layout.fixed_size) + alignment - 1;
        let size = match alloc.operands().next() {
            None => {
                builder.constant(64, self.neighbours.total(alloc).unwrap_or(padded & -alignment))
            }
            Some(length) => {
                let longest = LARGEST_ARRAY / i64::from(layout.element_size().max(8));
                let length = builder.arithmetic(Minimum(Sign::Unsigned), length, longest);
                let elements = builder.arithmetic(Multiply, length, layout.element_size().into());
                builder.arithmetic(And, builder.arithmetic(Add, elements, padded), -alignment)
            }
        };
        [size, builder.layout_address(name)]
    }
}

/// Writes the header, and an array's length, before any safepoint can see the object.
fn initialise<'c>(alloc: Op<'c>, object: Value<'c>, layout: Value<'c>) {
    let builder = Builder::before(alloc);
    builder.perform(Kind::HeapStore, &[layout, object]);
    if let Some(length) = alloc.operands().next() {
        let offset = builder.constant(64, LENGTH_OFFSET.into());
        builder.perform(Kind::HeapStore, &[length, object, offset]);
    }
}

/// What a barrier gets for the place that `access` names.
fn object_and_slot(access: Op<'_>) -> [Value<'_>; 2] {
    let (builder, place) = (Builder::before(access), Place::of(access));
    let slot = if matches!(place.path, Path::Here) { place.object } else { builder.derive(place) };
    let is_whole = matches!(place.path, Path::Field(..) | Path::Element(..));
    [if is_whole { place.object } else { builder.base_of(place.object) }, slot]
}
