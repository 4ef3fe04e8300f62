//! The passes that are one stage each.

use gc_mlir_dialects::{
    ir::Op,
    pass::{Pass, PassOption, Reported},
};
use gc_mlir_patterns::engine::Preference;

use super::programs;
use crate::{
    diagnostic::{Diagnostic, report},
    edit::{merge_reference_spaces, remove_copy},
    expand,
    model::{
        Cast, Kind, Meaning, Program, UNTOUCHED, attr, functions_in, strategy_name,
        target::{cpus::Cpu, data_layout},
    },
    predicates::{self, Scope},
    simplify::{self, Detail, Trace},
    verify,
};

pub const STRATEGY: PassOption =
    PassOption::text("strategy", "Use this strategy, whatever the input names");
const COLLECTOR: PassOption =
    PassOption::text("collector", "Build for this collector, whatever the input names");

pub const CPU: PassOption =
    PassOption::text("cpu", "Use the instructions of this processor, or of the native one");
pub const DEBUG_INFO: PassOption =
    PassOption::flag("debug-info", "Make line tables of locations, with the inlined calls");
pub const ALLOW_UNSAFE: PassOption =
    PassOption::flag("allow-unsafe", "Only warn of code that may go wrong as objects move");

pub static PREPARE: Pass = Pass {
    name: "gc-prepare",
    description: "Choose the strategy, and supply the bundled poll and allocation where it has none",
    options: &[STRATEGY, COLLECTOR, CPU, ALLOW_UNSAFE],
    nested_pipeline: "",
    run: |invocation| {
        let module = invocation.module();
        data_layout::state(module);
        if let Some(name) = invocation.text(&STRATEGY) {
            override_strategy(module, &name);
        }
        if let Some(name) = invocation.text(&COLLECTOR) {
            module.set_attribute(attr::COLLECTOR, module.context().string(&name));
        }
        if invocation.flag(&ALLOW_UNSAFE) {
            module.mark(attr::ALLOW_UNSAFE);
        }
        if let Some(name) = invocation.text(&CPU) {
            let refuse =
                |reason| Diagnostic::error(module.location(), reason, "correct the option");
            Cpu::named(&name).map_err(refuse)?.apply(module);
        }
        merge_reference_spaces(module)?;
        Ok(Program::all(module)?.iter().try_for_each(expand::supply_missing_hooks)?)
    },
};

/// Puts all functions under the strategy `name`, except those of collectors without statepoints.
pub fn override_strategy(module: Op, name: &str) {
    module.set_attribute(attr::STRATEGY, module.context().string(name));
    let is_untouched = |function| strategy_name(function).is_some_and(|it| UNTOUCHED.contains(&it));
    for function in functions_in(module).filter(|&function| !is_untouched(function)) {
        function.remove_attribute(attr::STRATEGY);
        function.remove_attribute(attr::LLVM_STRATEGY);
    }
}

const NULL_TESTS_ONLY: PassOption = PassOption::flag(
    "null-tests-only",
    "Copy only the pointers that are tested for null, which is what the rules use",
);

pub static PREDICATE_INFO: Pass = Pass {
    name: "gc-predicate-info",
    description: "Rename values with gc.ssa_copy where a branch or an assume says more about them",
    options: &[NULL_TESTS_ONLY],
    nested_pipeline: "",
    run: |invocation| {
        let scope =
            if invocation.flag(&NULL_TESTS_ONLY) { Scope::NullTests } else { Scope::Everything };
        Program::all(invocation.module())?
            .iter()
            .for_each(|program| predicates::run(program, scope));
        Ok(())
    },
};

pub static STRIP_COPIES: Pass = Pass {
    name: "gc-strip-copies",
    description: "Replace each gc.ssa_copy with its operand",
    options: &[],
    nested_pipeline: "",
    run: |invocation| {
        let is_copy = |op: &Op| op.kind() == Kind::Cast(Cast::Predicated);
        let copies = Vec::from_iter(invocation.module().descendants().filter(is_copy));
        copies.into_iter().for_each(remove_copy);
        Ok(())
    },
};

pub const RULES: PassOption =
    PassOption::text("rules", "Add the rules in these files, separated by commas");
const TRACE: PassOption =
    PassOption::flag("trace", "Print which rule fired where, and how often each did");
const COUNTS: PassOption = PassOption::flag("counts", "Print how often each rule fired");
const BUDGET: PassOption = PassOption::number(
    "budget",
    "Let the rules add N terms for each that a function has [default: 16]",
);
const DEFAULT_BUDGET: u32 = 16;
const WORST: PassOption = PassOption::flag(
    "extract-worst",
    "Extract the dearest terms, to test that costs carry no correctness",
);

pub static SIMPLIFY: Pass = Pass {
    name: "gc-simplify",
    description: "Simplify references, relocates and other pure ops with declarative rules",
    options: &[RULES, TRACE, COUNTS, BUDGET, WORST],
    nested_pipeline: "",
    run: |invocation| {
        let files = invocation.text(&RULES).unwrap_or_default();
        let book =
            simplify::load_rules(invocation.module().context(), files.split_terminator(','))?;
        let options = simplify::Options {
            book: &book,
            budget: invocation.number(&BUDGET).unwrap_or(DEFAULT_BUDGET) as usize,
            preference: if invocation.flag(&WORST) { Preference::Worst } else { Preference::Best },
        };
        let detail = match (invocation.flag(&TRACE), invocation.flag(&COUNTS)) {
            (true, _) => Detail::Places,
            (false, true) => Detail::Counts,
            (false, false) => Detail::Nothing,
        };
        let mut trace = Trace::new(&book, detail);
        // A user's rules may be about any function.
        let root = invocation.module();
        let programs =
            if files.is_empty() { programs::managed_in(root)? } else { Program::all(root)? };
        for program in &programs {
            simplify::run(program, &options, &mut trace)?;
        }
        trace.print();
        Ok(())
    },
};

const STRICT: PassOption = PassOption::flag(
    "strict",
    "Also refuse a safepoint that is not a statepoint with its roots worked out",
);

/// Runs MLIR's own verifier.
pub fn verify_ops(module: Op) -> Result<(), Reported> {
    module.verify().then_some(()).ok_or(Reported)
}

pub static VERIFY: Pass = Pass {
    name: "gc-verify",
    description: "Check that no stale reference is used, and that bases, leaves, barriers and polls are right",
    options: &[STRICT],
    nested_pipeline: "",
    run: |invocation| {
        verify_ops(invocation.module())?;
        verify::check_tokens(invocation.module())?;
        let programs = programs::managed_in(invocation.module())?;
        report(programs.iter().flat_map(|program| verify::run(program, invocation.flag(&STRICT))))
    },
};
