//! A folder of the compiler imports only from the floors below its own.

use crate::imports::{Mentions, Sources, assert_found, read_sources};

const STAGES: [&str; 12] = [
    "read",
    "optimise",
    "place",
    "reveal",
    "expand",
    "rewrite",
    "predicates",
    "simplify",
    "verify",
    "lower",
    "emit",
    "link",
];
/// From the bottom up. The last is `lib.rs`, and what it gives the commands.
const FLOORS: [&[&str]; 7] = [
    &["graph", "diagnostic"],
    &["model"],
    &["analysis", "edit"],
    &STAGES,
    &["pipeline", "api", "explain"],
    &["commands"],
    &[""],
];
/// The floor whose results the verifier checks.
const SHARED_WORK: usize = 2;

fn folder(file: &str) -> &str {
    file.split("::").next().unwrap()
}

fn floor(file: &str) -> Option<usize> {
    FLOORS.iter().position(|floor| floor.contains(&folder(file)))
}

fn faults(sources: &Sources) -> Vec<String> {
    let mut faults = Vec::new();
    for from in sources.keys() {
        let Mentions { files, words, .. } = Mentions::of(from, sources);
        if floor(from).is_none() {
            faults.push(format!("{from} is on no floor"));
        } else if folder(from) == "graph" && words.contains("gc_mlir_dialects") {
            faults.push(format!("{from} knows MLIR"));
        }
        for to in files.iter().filter(|to| folder(to) != folder(from)) {
            let reason = match floor(to) {
                other if other > floor(from) => "is above it",
                other if other == floor(from) => "is beside it",
                Some(SHARED_WORK) if folder(from) == "verify" => "it has to check",
                _ => continue,
            };
            faults.push(format!("{from} imports {}, which {reason}", folder(to)));
        }
    }
    faults
}

#[test]
fn imports_run_downwards() {
    assert_eq!(faults(&read_sources("src")), [""; 0]);
}

#[test]
fn each_kind_of_wrong_import_is_found() {
    let cases = [
        ("model::row", "use crate::edit::prune;", "imports edit, which is above"),
        ("lower", "fn f() { crate::pipeline::stages() }", "imports pipeline, which is above"),
        ("lower", "use crate::Options;", "imports , which is above"),
        ("rewrite::plan", "use crate::{model::Kind, verify};", "imports verify, which is beside"),
        ("edit::inline", "use super::super::analysis::*;", "imports analysis, which is beside"),
        ("explain", "use crate::pipeline::PASSES;", "imports pipeline, which is beside"),
        ("verify::ages", "use crate::analysis::Loops;", "imports analysis, which it has to"),
        ("graph::nest", "use gc_mlir_dialects::ir::Op;", "knows MLIR"),
        ("helpers", "", "is on no floor"),
    ];
    assert_found("src", faults, &cases);
}
