//! Measures each of the project's goals beside its peer, and prints a table, of which
//! `docs/performance.md` has a selection. Arguments choose groups of rows: `passes`, `build`, `jit` or
//! `run`. With `wasm` or `collectors` it prints those of that page instead.

mod building;
mod collectors;
#[expect(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../contestants.rs"]
mod contestants;
mod hotspot;
mod jit;
mod passes;
mod programs;
mod row;
#[path = "../run_time/mod.rs"]
mod run_time;
#[path = "../safepoints/mod.rs"]
mod safepoints;
#[expect(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../shapes.rs"]
mod shapes;
mod wasm;

use std::{env, fs};

use passes::{PLACE, REWRITE};
use programs::{DUKTAPE, LUA, SQLITE};
use row::{Goal, Row};
use tempfile::NamedTempFile;

const LARGE_SHAPES: [(&str, usize); 6] = [
    ("diamonds", 10_000),
    ("interp", 5_000),
    ("nest", 10_000),
    ("invokes", 10_000),
    ("straight", 5_000),
    ("chain", 30_000),
];
const TENTH: &str = "itself, on a tenth";
/// Growth for ten times the input that is taken for linear, given the caches.
const LINEAR: Goal = Goal::AtMost(15.0);

fn main() {
    let chosen = Vec::from_iter(env::args().skip(1).filter(|word| !word.starts_with('-')));
    if chosen == ["wasm"] {
        return wasm::print();
    } else if chosen == ["collectors"] {
        return collectors::print();
    }
    println!("{}", row::HEAD);
    for (name, group) in
        [("passes", pass_times as fn()), ("build", builds), ("jit", jit::print), ("run", run_times)]
    {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            group();
        }
    }
}

fn shape(name: &str, size: usize) -> NamedTempFile {
    let shape = shapes::SHAPES.iter().chain([&shapes::WIDE]).find(|shape| shape.name == name);
    let file = NamedTempFile::with_suffix(".ll").unwrap();
    fs::write(&file, shape.unwrap().generate(size)).unwrap();
    file
}

/// Constant strings, and a table of them all.
fn strings(count: usize) -> NamedTempFile {
    let string = |at| format!("gc.constant private @s{at} : @String elements \"literal {at}\"\n");
    let names = Vec::from_iter((0..count).map(|at| format!("@s{at}"))).join(", ");
    let text = format!(
        "gc.layout @String elements(const i8)\ngc.layout @Table elements(const !gc.ref)\n{}\
         gc.constant @table : @Table elements [{names}]\nfunc.func @main() {{ return }}",
        String::from_iter((0..count).map(string))
    );
    let file = NamedTempFile::with_suffix(".mlir").unwrap();
    fs::write(&file, text).unwrap();
    file
}

fn pass_times() {
    for program in [LUA, SQLITE] {
        println!("{}", passes::compare(REWRITE, program.name, &program.managed(), 2.5));
    }
    for (name, size) in LARGE_SHAPES {
        println!(
            "{}",
            passes::compare(REWRITE, &format!("{name} {size}"), shape(name, size).path(), 20.0)
        );
    }
    let [small, large] = [400, 4000].map(|size| shape("nest", size));
    println!("{}", passes::compare(PLACE, "nest 400", small.path(), 100.0));
    let measure = format!("`--{}`, nest 4000", PLACE.0);
    let place = |source: &NamedTempFile| passes::ours(PLACE, source.path());
    let [ours, peer] = passes::best_milliseconds([&|| place(&large), &|| place(&small)]);
    println!("{}", Row { measure, peer_name: TENTH, unit: "ms", ours, peer, goal: LINEAR });
}

fn builds() {
    let [lua, sqlite] = [[0.85, 0.75], [0.55, 0.6]].map(|goals| goals.map(Goal::AtMost));
    for (program, goals) in [(LUA, lua), (SQLITE, sqlite), (DUKTAPE, [Goal::None; 2])] {
        let rows = building::real_program(program.name, &program.managed(), goals);
        rows.iter().for_each(|row| println!("{row}"));
    }
    // What the smallest input takes does not grow.
    let [floor, peer, ours] =
        [1, 500, 5000].map(|size| building::ours(shape("many", size).path()).peak_megabytes);
    let measure = "`build`, many 5000: peak memory above that of many 1".to_owned();
    println!(
        "{}",
        Row {
            measure,
            peer_name: TENTH,
            unit: "MB",
            ours: ours - floor,
            peer: peer - floor,
            goal: LINEAR
        }
    );
    let [peer, ours] = [10_000, 100_000].map(|count| building::ours(strings(count).path()).seconds);
    let (measure, goal) = ("`build`, 100,000 constant strings".to_owned(), Goal::AtMost(12.0));
    println!("{}", Row { measure, peer_name: TENTH, unit: "s", ours, peer, goal });
    println!("{}", building::time("wide 2000", shape("wide", 2000).path(), Goal::Faster(50.0)));
}

fn run_times() {
    let figures = run_time::BINARY_TREES.measure();
    let seconds = |name| figures.iter().find(|figure| figure.contestant == name).unwrap().seconds;
    for &collector in run_time::COLLECTORS {
        for peer_name in [run_time::MALLOC, run_time::BOEHM, run_time::OCAML] {
            let has_goal = (collector, peer_name) == ("semispace", run_time::MALLOC);
            let goal = if has_goal { Goal::AtMost(0.5) } else { Goal::None };
            let (measure, ours) = (format!("binary-trees 18, {collector}"), seconds(collector));
            println!(
                "{}",
                Row { measure, peer_name, unit: "s", ours, peer: seconds(peer_name), goal }
            );
        }
    }
    hotspot::rows().iter().for_each(|row| println!("{row}"));
    let print = |measure, figure: &safepoints::Figure, goal| {
        let (ours, peer) = (figure.ours * 1e6, figure.plain * 1e6);
        println!("{}", Row { measure, peer_name: row::NO_GC, unit: "µs", ours, peer, goal });
    };
    for figure in safepoints::measure(true) {
        print(figure.name.to_owned(), &figure, Goal::AtMost(figure.goal));
    }
    for figure in safepoints::measure(false).iter().filter(|it| it.name.starts_with("recursive")) {
        print(format!("{}, `no_inline`", figure.name), figure, Goal::None);
    }
}
