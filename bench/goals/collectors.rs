//! The collectors beside each other and beside G1, and how the cost of each grows.

use std::{path::Path, process::Command};

use crate::{
    LINEAR, TENTH,
    row::{self, Goal, Row, geometric_mean},
    run_time::{self, peer, source},
    wasm::{self, Figure, G1},
};

const SEMISPACE: &str = "semispace";
const MMTK: &str = "mmtk";
const CONCURRENT: &str = "mmtk-concurrent";
const ALL: [&str; 4] = [SEMISPACE, MMTK, CONCURRENT, G1];
const OWN_PROGRAMS: [&str; 5] = ["closures", "deep", "nbody", "splay", "throws"];
const CHANGING_HEAP: &str = "changing-heap";
/// Those with 100 MB or more live. Only they run on [`CONCURRENT`] and G1.
const LARGE: [&str; 3] = ["splay", "cache", CHANGING_HEAP];
/// What grows, the program for it, its first argument, and the smaller size.
const GROWTHS: [(&str, &str, Option<&str>, usize); 6] = [
    ("live heap", "growth.c", Some("tree"), 1_000_000),
    ("list", "growth.c", Some("list"), 1_000_000),
    ("written array", "growth.c", Some("array"), 2_000_000),
    ("stack", "deep.mlir", None, 200_000),
    ("pins", "growth.c", Some("pins"), 10_000),
    ("threads", "growth.c", Some("threads"), 50),
];

fn build(file: &str, collector: &str, scratch: &Path) -> Command {
    let file = format!("bench/run_time/{file}");
    Command::new(run_time::build_ours(&file, collector, scratch))
}

fn command(contestant: &str, program: &str, scratch: &Path) -> Command {
    if wasm::PROGRAMS.contains(&program) {
        return wasm::command(contestant, program, scratch);
    }
    let mut command = if contestant == G1 {
        let class = if program == CHANGING_HEAP { "ChangingHeap" } else { "Splay" };
        run_time::compile_java(&source(&format!("bench/run_time/{class}.java")), scratch);
        let mut java = Command::new(peer("bin/java"));
        java.args(["-XX:+UseG1GC", "-cp"]).arg(scratch).arg(class);
        java
    } else {
        build(&format!("{program}.mlir"), contestant, scratch)
    };
    command.args(["21", "500000"].into_iter().filter(|_| program == CHANGING_HEAP));
    command
}

fn measure(program: &'static str) -> (&'static str, Vec<Figure>) {
    let scratch = tempfile::tempdir().unwrap();
    let contestants = &ALL[..if LARGE.contains(&program) { 4 } else { 2 }];
    let commands = contestants.iter().map(|&name| (name, command(name, program, scratch.path())));
    let figures = wasm::compete(&Vec::from_iter(commands), None);
    wasm::print_figures(program, &figures, ALL.len());
    (program, figures)
}

fn comparisons() -> Vec<Row> {
    wasm::print_head(&ALL);
    let programs = OWN_PROGRAMS.into_iter().chain(wasm::PROGRAMS).chain([CHANGING_HEAP]);
    let table = Vec::from_iter(programs.map(measure));
    let usual = &table[..table.len() - 1];
    let mean = |column: usize| geometric_mean(usual.iter().map(|it| it.1[column].cpu_seconds));
    let ratio = |figures: &[Figure]| figures[1].cpu_seconds / figures[0].cpu_seconds;
    let (worst, of_worst) =
        usual.iter().max_by(|a, b| ratio(&a.1).total_cmp(&ratio(&b.1))).unwrap();
    let row = |measure, peer_name, unit, [ours, peer]: [f64; 2], goal| Row {
        measure,
        peer_name,
        unit,
        ours,
        peer,
        goal: Goal::AtMost(goal),
    };
    let worst_times = [1, 0].map(|column| of_worst[column].cpu_seconds);
    let mut rows = vec![
        row(format!("{MMTK}: CPU time, geometric mean"), SEMISPACE, "s", [mean(1), mean(0)], 1.25),
        row(format!("{MMTK}: CPU time of the worst, {worst}"), SEMISPACE, "s", worst_times, 2.0),
    ];
    for (program, figures) in table.iter().filter(|it| LARGE.contains(&it.0)) {
        let memory = [1, 0].map(|column| figures[column].peak_megabytes);
        let pause = [2, 3].map(|column| figures[column].longest_pause_ms);
        let time = [2, 3].map(|column| figures[column].cpu_seconds);
        rows.extend([
            row(format!("{MMTK}, {program}: peak memory"), SEMISPACE, "MB", memory, 0.65),
            row(format!("{CONCURRENT}, {program}: longest pause"), G1, "ms", pause, 0.2),
            row(format!("{CONCURRENT}, {program}: CPU time"), G1, "s", time, 1.5),
        ]);
    }
    rows
}

/// For each thing, the collector on which it grows most.
fn growths() -> [Row; GROWTHS.len()] {
    println!("\n| CPU time for ten times the | {} |\n|---|--:|--:|--:|", ALL[..3].join(" | "));
    GROWTHS.map(|(what, file, mode, size)| {
        let scratch = tempfile::tempdir().unwrap();
        let times = [SEMISPACE, MMTK, CONCURRENT].map(|collector| {
            let program = build(file, collector, scratch.path());
            let time = |size: usize| {
                let mut run = Command::new(program.get_program());
                run.args(mode).arg(size.to_string());
                let runs = run_time::take_turns(&[(collector, run)], 1, None).remove(0);
                runs.iter().map(|it| it.cpu_seconds).fold(f64::INFINITY, f64::min)
            };
            (collector, time(10 * size), time(size))
        });
        println!("| {what} | {} |", times.map(|it| format!("{:.1}", it.1 / it.2)).join(" | "));
        let worst = times.into_iter().max_by(|a, b| (a.1 / a.2).total_cmp(&(b.1 / b.2)));
        let (collector, ours, peer) = worst.unwrap();
        let measure = format!("The worst, {collector}: ten times the {what}");
        Row { measure, peer_name: TENTH, unit: "s", ours, peer, goal: LINEAR }
    })
}

/// Prints the tables of `docs/collectors.md`.
pub fn print() {
    let rows = Vec::from_iter(comparisons().into_iter().chain(growths()));
    println!("\n{}", row::HEAD);
    rows.iter().for_each(|row| println!("{row}"));
    print!("\n{}", run_time::times_to_safepoint(&ALL[..3]));
}
