//! `--gc-predicate-info` and `--gc-strip-copies`: extended SSA, and the way back.
//!
//! Where a branch or an assume tells something about a value, the uses that it governs get a
//! `gc.ssa_copy` of that value. A fact then belongs to a name, and needs no notion of place.

mod conditions;
mod names;
mod walk;

use gc_mlir_dialects::{
    ir::Op,
    pass::{Invocation, OptionKind, Pass, PassOption, Reported},
};

use crate::program::{Program, body_of};

const NULL_TESTS_ONLY: PassOption = PassOption {
    name: "null-tests-only",
    kind: OptionKind::Flag,
    description: "Copy only the pointers that are tested for null, which is what the rules use",
};

pub static PASS: Pass = Pass {
    name: "gc-predicate-info",
    description: "Rename values with gc.ssa_copy where a branch or an assume says more about them",
    options: &[NULL_TESTS_ONLY],
    nested_pipeline: "",
    run,
};

pub static STRIP_PASS: Pass = Pass {
    name: "gc-strip-copies",
    description: "Replace each gc.ssa_copy with its operand",
    options: &[],
    nested_pipeline: "",
    run: strip,
};

/// Which values get copies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Everything,
    NullTests,
}

fn run(invocation: &Invocation) -> Result<(), Reported> {
    let scope =
        if invocation.flag(&NULL_TESTS_ONLY) { Scope::NullTests } else { Scope::Everything };
    for Program { module, .. } in Program::all(invocation.module)? {
        let functions = module.children().filter(|op| op.traits().function);
        let bodies: Vec<_> = functions.filter_map(body_of).collect();
        module.context().map_in_parallel(&bodies, |&body| walk::rename(body, scope));
    }
    Ok(())
}

fn strip(invocation: &Invocation) -> Result<(), Reported> {
    let copies = invocation.module.descendants().filter(|op| op.is("gc.ssa_copy"));
    copies.collect::<Vec<_>>().into_iter().for_each(remove_copy);
    Ok(())
}

/// Gives the uses of a `gc.ssa_copy` to its operand, and erases it.
pub fn remove_copy(copy: Op) {
    // Unreachable code may hold a copy of itself.
    if copy.operand(0) != copy.result() {
        copy.replace_with([copy.operand(0)]);
    }
}
