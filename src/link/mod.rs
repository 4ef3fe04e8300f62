//! Checks the files of one program against each other.
//!
//! Each is compiled alone, and so has to assume things about the functions that it only declares.
//! An [`Interface`] says by name what it assumes and what it defines, so that no module need be
//! kept. Where those clash, the file is read again, and [`check`] finds the place.

mod held;

use gc_mlir_dialects::{
    ir::{Attribute, Op},
    pass::Reported,
};
use hashbrown::HashSet;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Collects, Kind, Linkage, Meaning, Program, attr, body_of, direct_callee, directives,
        functions_in, is_declared_leaf, is_known_to_block, runtime,
    },
};

/// Names of functions.
pub type Names = HashSet<Vec<u8>>;

/// What one file has to do with the others.
#[derive(Default)]
pub struct Interface {
    /// The functions that it calls without roots, and does not define.
    trusted: Names,
    /// Those that it takes for the C library's.
    library: Names,
    /// Whether it has references in a function without a strategy.
    has_unmanaged_references: bool,
    /// The functions that it exports and that may collect.
    collecting: Names,
}

fn name_of(function: Op<'_>) -> &[u8] {
    function.attribute(attr::SYM_NAME).and_then(Attribute::as_bytes).unwrap_or_default()
}

/// The calls that managed code makes as leaves, of functions of other files.
fn trusting_calls<'c>(program: &Program<'c>) -> Vec<(Op<'c>, Op<'c>)> {
    let found = program.map_functions(|function| {
        let calls = function.op.descendants().filter(|op| op.kind() == Kind::Call);
        let leaves = calls.filter(|&call| program.calls.classify(call) == Collects::Never);
        let callees = leaves.filter_map(|call| Some((call, program.callee(call)?)));
        Vec::from_iter(callees.filter(|&(_, callee)| body_of(callee).is_none()))
    });
    found.concat()
}

fn is_taken_for_library<'c>(program: &Program<'c>, function: Op<'c>) -> bool {
    let is_leaf = function.symbol().is_some_and(|symbol| program.calls.is_leaf(symbol));
    body_of(function).is_none()
        && !is_declared_leaf(function)
        && (is_leaf || is_known_to_block(function))
}

impl Interface {
    /// What a module assumes, as it was written.
    pub(crate) fn of_source(module: Op<'_>) -> Outcome<'_, Self> {
        let mut found = Self::default();
        for program in &Program::all(module)? {
            let trusted = trusting_calls(program).into_iter().map(|(_, callee)| callee);
            found.trusted.extend(trusted.map(|callee| name_of(callee).to_vec()));
            let library =
                functions_in(program.module).filter(|&it| is_taken_for_library(program, it));
            found.library.extend(library.map(|function| name_of(function).to_vec()));
            found.has_unmanaged_references |= held::candidates(program).next().is_some();
        }
        Ok(found)
    }

    /// Adds what it defines, once it has its polls and has been lowered.
    pub fn add_definitions(&mut self, module: Op) -> Result<(), Reported> {
        for program in &Program::all(module)? {
            let collecting = program.map_functions(|function| {
                let collects = |op| {
                    matches!(
                        program.collects(function, op),
                        Collects::Lowered | Collects::Frameless
                    )
                };
                let is_exported = Linkage::of(function.op) != Linkage::Internal;
                (is_exported && function.op.descendants().any(collects))
                    .then(|| name_of(function.op).to_vec())
            });
            self.collecting.extend(collecting.into_iter().flatten());
        }
        Ok(())
    }

    /// The functions that may collect in the program that has these files.
    pub fn collecting_in<'a>(files: impl Iterator<Item = &'a Self>) -> Names {
        let ours = runtime::COLLECTING.map(|name| name.as_bytes().to_vec());
        files.flat_map(|file| &file.collecting).cloned().chain(ours).collect()
    }

    /// Whether the file must be compiled again, since one of them only has the name of a library function.
    pub fn mistakes_for_library(&self, collecting: &Names) -> bool {
        !self.library.is_disjoint(collecting)
    }

    /// Whether the file must be read again, to check its calls of them.
    pub fn is_suspect(&self, collecting: &Names) -> bool {
        !self.trusted.is_disjoint(collecting) || self.has_unmanaged_references
    }
}

/// Says of each declaration in `own` that it is not the C library's, whatever its name.
pub fn disown_library(module: Op, own: &Names) {
    let declarations = functions_in(module).filter(|&it| body_of(it).is_none());
    for function in declarations.filter(|&function| own.contains(name_of(function))) {
        directives::add(function, directives::OWN_FUNCTION);
    }
}

/// The places in a module, as it was written, that would lose roots in a call of the `collecting`.
pub fn check<'c>(module: Op<'c>, collecting: &Names) -> Outcome<'c, Vec<Diagnostic<'c>>> {
    let mut faults = Vec::new();
    for program in &Program::all(module)? {
        let (mut calls, mut seen) = (trusting_calls(program), HashSet::new());
        calls.retain(|&(call, callee)| {
            collecting.contains(name_of(callee)) && seen.insert(direct_callee(call))
        });
        faults.extend(calls.into_iter().map(|(call, callee)| {
            let name = String::from_utf8_lossy(name_of(callee));
            let message = format!("@{name} is called as a leaf, but another file has it collect");
            let help = "do not declare it a leaf here, or declare its definition one too";
            Diagnostic::error(call.location(), message, help)
                .with_note(callee.location(), "it is declared here")
        }));
        faults.extend(held::across_collections(program, |it| collecting.contains(name_of(it))));
    }
    Ok(faults)
}
