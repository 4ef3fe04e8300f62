//! `--gc-rewrite`: makes every relocation explicit.
//!
//! Afterwards no reference that is defined before a statepoint is used after it. For each function,
//! [`scan`] takes a [`snapshot`]; [`epochs`], [`bases`] and [`plan`] decide, without MLIR; and
//! [`apply`] edits.

mod apply;
mod bases;
mod epochs;
mod plan;
mod refusals;
mod scan;
mod snapshot;
mod strip;

use bases::Bases;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Op, StructuredLowering},
    pass::{Invocation, OptionKind, Pass, PassOption, Reported},
};
use scan::Scanner;

use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    expand::{self, structured},
    ir::{Cfg, Kind, Kinds},
    place,
    program::{CallClass, Function, Program},
};

const DEFAULT_REMAT_THRESHOLD: u32 = 6;
const REMAT_THRESHOLD: PassOption = PassOption {
    name: "remat-threshold",
    kind: OptionKind::Number,
    description: "Recompute a derived pointer, not relocate it, if that costs less than N; \
                  a variable offset costs 2 [default: 6]",
};

pub static PASS: Pass = Pass {
    name: "gc-rewrite",
    description: "Expand polls, allocations and barriers, and make every relocation explicit",
    options: &[REMAT_THRESHOLD],
    nested_pipeline: "",
    run,
};

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let threshold = invocation.number(&REMAT_THRESHOLD);
    let lowering = StructuredLowering::new(invocation.module.context());
    let programs = Program::all_or_warn(invocation.module)?;
    for program in programs.iter().filter(|program| !program.functions.is_empty()) {
        expand::run(program, &lowering)?;
        strip::functions(program);
        let rewriter = Rewriter {
            program,
            lowering: &lowering,
            threshold: threshold.unwrap_or(DEFAULT_REMAT_THRESHOLD),
        };
        let diagnostics = program.map_functions(|function| {
            let mut diagnostics = Vec::new();
            let outcome = rewriter.rewrite(function, &mut diagnostics);
            diagnostics.extend(outcome.err());
            diagnostics
        });
        report(refusals::unrooted_globals(program).chain(diagnostics.into_iter().flatten()))?;
    }
    Ok(())
}

struct Rewriter<'a, 'c> {
    program: &'a Program<'c>,
    lowering: &'a StructuredLowering<'c>,
    threshold: u32,
}

impl<'c> Rewriter<'_, 'c> {
    fn rewrite(&self, function: &Function<'c>, findings: &mut Vec<Diagnostic<'c>>) -> Outcome<'c> {
        let slot = self.prepare(function)?;
        let (cfg, order) = Cfg::pruned(function.body);
        let scanner = Scanner::new(&function.strategy, &self.program.calls, &cfg);
        let (snapshot, handles) = scanner.scan(&order)?;

        let bases = Bases::new(&snapshot);
        findings.extend(refusals::escapes(&handles, &bases));
        let Some(&first_safepoint) = handles.sites.values().next() else {
            return Ok(());
        };
        findings.extend(refusals::collecting_leaf(function, first_safepoint));
        findings.extend(slot.map(|slot| refusals::stack_slot(slot, first_safepoint)));

        let plan = plan::plan(&snapshot, &bases, self.threshold)
            .map_err(|refusal| refusals::unrelocatable(function, &handles, refusal))?;
        refusals::lowered_statepoints(&plan, &handles)?;
        apply::apply(&plan, &handles, &cfg);

        let statepoints = handles.sites.values().copied().filter_map(Statepoint::of);
        statepoints.filter(|s| s.is_pending()).for_each(|rootless| rootless.set_live(&[]));
        let unused = handles.provisional.into_iter().filter(|op| !op.result().is_used());
        unused.for_each(Op::erase);
        Ok(())
    }

    /// Makes every safepoint a statepoint in one of the function's own blocks, and strips what is
    /// no longer true. Returns a stack slot that holds a reference, if there is one.
    fn prepare(&self, function: &Function<'c>) -> Outcome<'c, Option<Op<'c>>> {
        let (strategy, calls) = (&*function.strategy, &self.program.calls);
        let mut kinds = Kinds::default();
        let (mut unmarked, mut slot, mut has_regions) = (Vec::new(), None, false);
        for op in function.op.descendants() {
            has_regions |= op.has_regions();
            match kinds.of(op) {
                Kind::Call if calls.classify(op) == CallClass::Safepoint => unmarked.push(op),
                Kind::Call if op.is("gc.call") => place::calls::bundle_state_at(op),
                Kind::StackSlot if slot.is_none() => {
                    let ty = op.inherent("elem_type").and_then(Attribute::as_type);
                    slot = ty.is_some_and(|ty| strategy.holds_reference(ty)).then_some(op);
                }
                kind => strip::op(strategy, op, kind),
            }
        }
        for call in unmarked {
            strip::op(strategy, place::calls::mark(self.program, call)?, Kind::Statepoint);
        }

        if has_regions {
            let is_safepoint = |op| match kinds.of(op) {
                Kind::Call => calls.classify(op) == CallClass::Lowered,
                kind => matches!(kind, Kind::Statepoint | Kind::Relocate | Kind::Result),
            };
            let yields = |op: Op<'c>| op.results().any(|result| strategy.is_reference(result.ty()));
            structured::flatten(self.lowering, function, is_safepoint, yields)?;
        }
        Ok(slot)
    }
}
