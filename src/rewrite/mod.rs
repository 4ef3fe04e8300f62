//! `--gc-rewrite`: makes every relocation explicit.
//!
//! Afterwards no reference that is defined before a statepoint is used after it. For each function,
//! [`prepare`] and [`aggregates`] normalise; [`scan`] takes a [`snapshot`]; [`epochs`], [`bases`],
//! [`remat`] and [`plan`] decide, without MLIR; and [`apply`] edits. [`stack`] and [`frame`] see to
//! the roots that stay in the stack frame.

mod addresses;
mod aggregates;
mod apply;
mod bases;
mod dump;
mod epochs;
mod frame;
mod intrinsics;
pub mod lifetimes;
mod options;
mod origins;
mod plan;
mod prepare;
mod refusals;
mod remat;
mod resumptions;
mod scan;
mod snapshot;
mod stack;
mod strip;

use bases::Bases;
use frame::Framer;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Op, StructuredLowering},
    pass::{Invocation, Pass, Reported},
};
use hashbrown::HashMap;
use intrinsics::RuntimeFunction;
use lifetimes::Lifetimes;
use options::Options;
use prepare::Preparer;
use scan::{Omitted, Scanner};
use snapshot::Origin;

use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    expand, foreign,
    ir::Cfg,
    program::{Function, Program, strategy::RootForm},
    verify,
};

pub static PASS: Pass = Pass {
    name: "gc-rewrite",
    description: "Expand polls, allocations and barriers, and make every relocation explicit",
    options: options::ALL,
    nested_pipeline: "",
    run,
};

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let options = Options::of(invocation)?;
    foreign::outline_allocations(invocation.module)?;
    let programs = Program::all_or_warn(invocation.module)?;
    for program in programs.iter().filter(|program| !program.functions.is_empty()) {
        let findings = rewrite_program(program, &options)?;
        let diagnostics = findings.into_iter().flat_map(|findings| findings.diagnostics);
        report(refusals::unrooted_globals(program).chain(diagnostics))?;
        options.dumps.print(program);
    }
    Ok(())
}

/// Rewrites functions that have gained code since the pass ran, and returns what is to be reported.
pub fn again<'c>(program: &Program<'c>) -> Result<Vec<Diagnostic<'c>>, Reported> {
    let findings = rewrite_program(program, &Options::default())?;
    Ok(findings.into_iter().flat_map(|findings| findings.diagnostics).collect())
}

/// Rewrites with relocates, and returns what crosses each statepoint.
pub fn explain<'c>(program: &Program<'c>) -> Result<HashMap<Op<'c>, Lifetimes<'c>>, Reported> {
    // The same references are live in any form, and relocates name each of them.
    let options = Options { explain: true, roots: Some(RootForm::Relocates), ..Options::default() };
    let mut findings = rewrite_program(program, &options)?;
    report(findings.iter_mut().flat_map(|findings| findings.diagnostics.drain(..)))?;
    Ok(findings.into_iter().flat_map(|findings| findings.lifetimes).collect())
}

fn rewrite_program<'c>(
    program: &Program<'c>,
    options: &Options,
) -> Result<Vec<Findings<'c>>, Reported> {
    let lowering = StructuredLowering::new(program.module.context());
    expand::run(program, &lowering)?;
    strip::functions(program);
    let rewriter = Rewriter { program, lowering: &lowering, options };
    let findings = program.map_functions(|function| {
        let mut findings = Findings::default();
        let outcome = rewriter.rewrite(function, &mut findings);
        findings.diagnostics.extend(outcome.err());
        findings
    });
    intrinsics::declare(program, findings.iter().flat_map(|f| f.called.iter().copied()));
    Ok(findings)
}

/// What the rewrite of one function leaves for the module.
#[derive(Default)]
struct Findings<'c> {
    diagnostics: Vec<Diagnostic<'c>>,
    called: Vec<RuntimeFunction<'c>>,
    lifetimes: HashMap<Op<'c>, Lifetimes<'c>>,
}

struct Rewriter<'a, 'c> {
    program: &'a Program<'c>,
    lowering: &'a StructuredLowering<'c>,
    options: &'a Options,
}

impl<'c> Rewriter<'_, 'c> {
    fn rewrite(&self, function: &Function<'c>, findings: &mut Findings<'c>) -> Outcome<'c> {
        let Findings { diagnostics, called, lifetimes } = findings;
        let preparer = Preparer {
            program: self.program,
            function,
            options: self.options,
            called,
            has_pending: false,
            diagnostics,
        };
        let prepared = preparer.run(self.lowering)?;
        if prepared.has_aggregates {
            let (cfg, order) = Cfg::pruned(function.body);
            aggregates::split(&self.program.kinds, &function.strategy, &cfg, &order);
        }
        let form = self.options.roots.unwrap_or(function.strategy.roots);

        let mut framer = None;
        if prepared.has_pending {
            if prepared.has_frame {
                frame::dissolve(function);
            }
            let first_slot = stack::root(function, form, &prepared.memories, diagnostics);
            let (program, remat) = (self.program, self.options.remat);
            // A spill's slot goes to another reference once no path leads to a reload.
            framer = (!self.options.clobber && !prepared.resumes).then_some(Framer {
                program,
                function,
                form,
                remat,
                first_slot,
            });
        }
        let mut first = self.relocate(function, framer, diagnostics, lifetimes)?;
        if prepared.resumes {
            resumptions::finish(self.program, function, form, diagnostics)?;
            // It may have been a probe.
            first = function.op.children().find(|&op| Statepoint::of(op).is_some());
        }
        if let Some(first) = first {
            diagnostics.extend(verify::collecting_leaf(function, first));

            let stale =
                prepared.keeps_addresses.then(|| verify::stale_addresses(self.program, function));
            let stale = stale.unwrap_or_default();
            let may_be_merged =
                !stale.is_empty() && !diagnostics.iter().chain(&stale).any(Diagnostic::is_error);
            diagnostics.extend(stale);
            if may_be_merged && addresses::read_again(self.program, function) {
                self.relocate(function, None, diagnostics, lifetimes)?;
            }
        }
        // Every statepoint is finished now, so this clobbers whatever the first round missed.
        if self.options.clobber {
            self.relocate(function, None, &mut Vec::new(), lifetimes)?;
        }
        Ok(())
    }

    /// Repairs every stale use, and returns the first statepoint. What the `framer` leaves gets
    /// relocates.
    fn relocate(
        &self,
        function: &Function<'c>,
        framer: Option<Framer<'_, 'c>>,
        diagnostics: &mut Vec<Diagnostic<'c>>,
        lifetimes: &mut HashMap<Op<'c>, Lifetimes<'c>>,
    ) -> Outcome<'c, Option<Op<'c>>> {
        let (cfg, order) = Cfg::pruned(function.body);
        let omitted = if self.options.clobber { Omitted::Clobbered } else { Omitted::Added };
        let scanner = Scanner::new(self.program, &function.strategy, &cfg, omitted);
        let (snapshot, handles) = scanner.scan(&order)?;

        let bases = Bases::new(&snapshot);
        if framer.map_or(Ok(false), |framer| framer.run(&cfg, (&snapshot, &handles), &bases))? {
            handles.finish();
            return self.relocate(function, None, diagnostics, lifetimes);
        }
        diagnostics.extend(refusals::escapes(&handles, &bases));
        diagnostics.extend(refusals::unknown_escapes(&snapshot, &handles));
        let first = handles.sites.values().next().map(|site| site.op);
        let mut origins = snapshot.definitions.values().map(|definition| definition.origin);
        if first.is_none() && !origins.any(|origin| matches!(origin, Origin::BaseOf(_))) {
            return Ok(None);
        }

        let plan = plan::plan(&snapshot, &bases, self.options.remat)
            .ok_or_else(|| refusals::too_large(function))?;
        diagnostics.extend(plan.doubts.iter().map(|d| refusals::doubt(function, &handles, d)));
        refusals::lowered_statepoints(&plan, &handles)?;
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(first);
        }
        if self.options.explain {
            *lifetimes = lifetimes::of(&plan, &snapshot, &handles);
        }
        apply::apply(&plan, &handles, &cfg);

        let statepoints = handles.sites.values().filter_map(|site| Statepoint::of(site.op));
        statepoints.filter(|s| s.is_pending()).for_each(|rootless| rootless.set_live(&[]));
        handles.finish();
        Ok(first)
    }
}
