//! `--gc-rewrite`: expansion, the rewrite, and the checks of what no rewrite can make right.

use gc_mlir_dialects::{
    ir::{Op, StructuredLowering},
    pass::{Invocation, Pass, PassOption, Reported},
};
use hashbrown::HashMap;

use super::programs;
use crate::{
    analysis::Inventory,
    diagnostic::{Diagnostic, Outcome, all_or_report, report},
    expand,
    model::{Function, Kind, Meaning, Program, RootForm},
    reveal::Revealer,
    rewrite::{
        self, Dumps, Findings, Options, Remat, RematPlace, Repair, Rewriter, lifetimes::Lifetimes,
    },
    verify,
};

const ROOTS: PassOption = PassOption::text(
    "roots",
    "Report roots as cheapest, frames or relocates, whatever the strategy says",
);
const REMAT_THRESHOLD: PassOption = PassOption::number(
    "remat-threshold",
    "Recompute a derived pointer, not relocate it, if that costs less than N; \
     a variable offset costs 2 [default: 6]",
);
const NO_REMAT_AT_USES: PassOption = PassOption::flag(
    "no-remat-at-uses",
    "Recompute derived pointers after each statepoint, not at their uses",
);
const REQUIRE_DEOPT: PassOption = PassOption::flag(
    "require-deopt",
    "Refuse a call that may collect and has no deopt state; such an atomic copy is a leaf",
);
const CLOBBER: PassOption = PassOption::flag(
    "clobber-non-live",
    "Make null of each reference that is used after a finished statepoint without its relocate",
);
const LIVE_LISTS: PassOption =
    PassOption::flag("print-liveset", "Print each statepoint's live list");
const SIZES: PassOption =
    PassOption::flag("print-liveset-size", "Print the length of each statepoint's live list");
const BASES: PassOption = PassOption::flag(
    "print-base-pointers",
    "Print the base of each reference that a statepoint relocates",
);

pub static PASS: Pass = Pass {
    name: "gc-rewrite",
    description: "Expand polls, allocations and barriers, and make every relocation explicit",
    options: &[
        ROOTS,
        REMAT_THRESHOLD,
        NO_REMAT_AT_USES,
        REQUIRE_DEOPT,
        CLOBBER,
        LIVE_LISTS,
        SIZES,
        BASES,
    ],
    nested_pipeline: "",
    run: |invocation| {
        let (root, options) = (invocation.module(), options_in(invocation)?);
        let [live_lists, sizes, bases] = [LIVE_LISTS, SIZES, BASES].map(|it| invocation.flag(&it));
        expand::outline_allocations(root)?;
        for program in programs::managed_in(root)?.iter().filter(|it| !it.functions.is_empty()) {
            let diagnostics = rewrite_program(program, &options)?.diagnostics;
            report(diagnostics)?;
            Dumps { live_lists, sizes, bases }.print(program);
        }
        Ok(())
    },
};

fn options_in(invocation: &Invocation) -> Outcome<'_, Options> {
    let roots = invocation.text(&ROOTS).map(|name| name.parse()).transpose();
    let refuse = |reason: String| {
        Diagnostic::error(invocation.module().location(), reason, "correct the option `roots`")
    };
    let threshold = invocation.number(&REMAT_THRESHOLD).unwrap_or(Remat::default().threshold);
    let at_uses = !invocation.flag(&NO_REMAT_AT_USES);
    let place = if at_uses { RematPlace::AtUses } else { RematPlace::AfterStatepoints };
    Ok(Options {
        roots: roots.map_err(refuse)?,
        remat: Remat { threshold, place },
        require_deopt: invocation.flag(&REQUIRE_DEOPT),
        clobber: invocation.flag(&CLOBBER),
        explain: false,
    })
}

/// Rewrites with relocates, and returns what crosses each statepoint.
pub fn lifetimes<'c>(program: &Program<'c>) -> Result<HashMap<Op<'c>, Lifetimes<'c>>, Reported> {
    // The same references are live in any form, and relocates name each of them.
    let options = Options { explain: true, roots: Some(RootForm::Relocates), ..Options::default() };
    let Findings { diagnostics, lifetimes, .. } = rewrite_program(program, &options)?;
    report(diagnostics).map(|()| lifetimes)
}

pub fn rewrite_program<'c>(
    program: &Program<'c>,
    options: &Options,
) -> Result<Findings<'c>, Reported> {
    let lowering = StructuredLowering::new(program.module.context());
    rewrite::strip_signatures(program);
    expand::split_objects(program);
    let rewrite = |function: &Function<'c>| {
        let mut rewriter = Rewriter { program, function, options, findings: Findings::default() };
        let outcome = rewrite_function(&mut rewriter, &lowering);
        (rewriter.findings, outcome)
    };
    // A function with nothing to expand is rewritten at once, while it is in the cache.
    let revealer = Revealer::new(program);
    let (refusals, early): (Vec<_>, Vec<_>) = program
        .map_functions(|function| {
            let inventory = Inventory::of(function);
            let refusals = revealer.run(function, &inventory);
            let is_waiting = expand::survey(program, function, &inventory);
            (refusals, is_waiting.map(|it| (!it).then(|| rewrite(function))))
        })
        .into_iter()
        .unzip();
    let early = all_or_report(early)?;
    let waiting = program.functions.iter().zip(&early).filter(|(_, done)| done.is_none());
    let waiting = Vec::from_iter(waiting.map(|(function, _)| function));
    expand::run(program, &waiting, &lowering)?;
    let mut late = program.module.context().map_in_parallel(&waiting, |it| rewrite(it)).into_iter();
    let mut all =
        Findings { diagnostics: refusals.into_iter().flatten().collect(), ..Findings::default() };
    for (findings, outcome) in early.into_iter().filter_map(|done| done.or_else(|| late.next())) {
        all.diagnostics.extend(findings.diagnostics.into_iter().chain(outcome.err()));
        all.called.extend(findings.called);
        all.lifetimes.extend(findings.lifetimes);
    }
    rewrite::declare_runtime_functions(program, &all.called);
    Ok(all)
}

fn rewrite_function<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    lowering: &StructuredLowering<'c>,
) -> Outcome<'c> {
    let Rewriter { program, function, options, .. } = *rewriter;
    let mut contents = rewriter.normalise(lowering)?;
    if contents.has_aggregates {
        rewriter.split_aggregates();
    }
    let mut how = Repair::Relocates;
    if contents.has_pending {
        if contents.has_frame {
            rewriter.dissolve_frame();
        }
        contents.memories.extend(rewriter.pin_variadic_arguments(&contents.variadic_calls));
        contents.memories.extend(rewriter.pin_addresses(&contents.casts));
        let first_slot = rewriter.root_stack_memory(&contents.memories);
        // A spill's slot goes to another reference once no path leads to a reload.
        if !options.clobber && !contents.resumes {
            how = Repair::Cheapest { first_slot };
        }
    }
    let mut first = rewriter.repair(how)?;
    if contents.resumes {
        rewriter.settle_resumptions()?;
        // It may have been a probe.
        first = function.op.children().find(|op| op.kind() == Kind::Statepoint);
    }

    let diagnostics = &mut rewriter.findings.diagnostics;
    diagnostics.extend(first.and_then(|first| verify::collecting_leaf(function, first)));
    if first.is_some() && !contents.casts.is_empty() {
        diagnostics.extend(verify::stale_addresses(program, function, &contents.casts));
    }
    // Every statepoint is finished now, so this clobbers whatever the first round missed.
    if options.clobber {
        let reported = std::mem::take(&mut rewriter.findings.diagnostics);
        rewriter.repair(Repair::Relocates)?;
        rewriter.findings.diagnostics = reported;
    }
    Ok(())
}
