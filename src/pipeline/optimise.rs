//! `--gc-optimise`: the promotion of slots, and then the optimiser with the rules at its side.

use gc_mlir_dialects::{
    ir::Op,
    pass::{Invocation, Pass, PassOption, Reported},
};

use super::passes::{DEBUG_INFO, RULES};
use crate::{
    model::{Program, target::data_layout},
    optimise::{self, Removed, promotion},
    reveal::Revealer,
    simplify::{self, Improver},
};

const NO_RULES: PassOption =
    PassOption::flag("no-rules", "Apply no rule, to see what they are worth");
pub const SLOTS_ONLY: PassOption = PassOption::flag("slots-only", "Only promote stack slots");

pub static PASS: Pass = Pass {
    name: "gc-optimise",
    description: "Inline, apply the rules, and remove the allocations and accesses that are not needed",
    options: &[RULES, NO_RULES, SLOTS_ONLY, DEBUG_INFO],
    nested_pipeline: "sroa,mem2reg",
    run: |invocation| {
        promote_slots(invocation)?;
        if !invocation.flag(&SLOTS_ONLY) {
            let files = invocation.text(&RULES).unwrap_or_default();
            let files = Vec::from_iter(files.split_terminator(','));
            optimise_all(
                invocation.module(),
                Some(&files[..]).filter(|_| !invocation.flag(&NO_RULES)),
                invocation.flag(&DEBUG_INFO),
            )?;
        }
        Ok(())
    },
};

fn promote_slots(invocation: &mut Invocation) -> Result<(), Reported> {
    let has_slots = |it: &Program| it.map_functions(promotion::is_worthwhile).contains(&true);
    let programs = Program::all(invocation.module())?;
    if !programs.iter().any(has_slots) {
        return Ok(());
    }
    for program in &programs {
        let revealer = Revealer::new(program);
        program.map_functions(|function| {
            revealer.type_slots(function);
            promotion::start_lives_with_null(function);
        });
    }
    drop(programs);
    promotion::hold_back(invocation.module());
    data_layout::state(invocation.module());
    invocation.run_nested_pipeline()?;
    promotion::let_go(invocation.module());
    Ok(())
}

/// Optimises each program in `root`, with the built-in rules and those of `files`, or else with none.
pub fn optimise_all<'c>(
    root: Op<'c>,
    files: Option<&[&str]>,
    keeps_frames: bool,
) -> Result<Vec<Removed<'c>>, Reported> {
    let book = simplify::load_rules(root.context(), files.unwrap_or_default().iter().copied())?;
    let mut removed = Vec::new();
    for program in &Program::all(root)? {
        let improver = Improver::new(program, &book)?;
        let rules = |op| files.is_some() && improver.improve(op);
        removed.extend(optimise::run(program, &rules, keeps_frames)?);
        improver.finish()?;
    }
    Ok(removed)
}
