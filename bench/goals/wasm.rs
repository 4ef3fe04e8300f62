//! `gc-mlir-wasm`: Kotlin programs beside V8 and HotSpot, and the build of a large module beside LLVM.

use std::{
    env,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    LINEAR, TENTH, building,
    row::{self, Goal, NO_GC, Row, geometric_mean},
    run_time::{self, HOTSPOT, peer, source},
};

pub const PROGRAMS: [&str; 7] =
    ["cache", "database", "graph", "interpreter", "json", "raytrace", "sequences"];
const V8: &str = "V8";
pub const G1: &str = "HotSpot G1";
const OURS: &str = "semispace";
const NO_RULES: &str = "semispace, without rules";
/// It may name another `gc-mlir-wasm`, to compare the time of building with.
const BASELINE: &str = "GC_MLIR_BENCH_BASELINE";
/// The run with the least CPU time counts. One more, with a log, gives the pauses.
const TURNS: usize = 2;

#[derive(Clone, Copy)]
pub struct Figure {
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
    pub longest_pause_ms: f64,
}

fn front_end(action: &str, input: &Path) -> Command {
    let program = Path::new(env!("CARGO_BIN_EXE_gc-mlir")).with_file_name("gc-mlir-wasm");
    let mut command = Command::new(program);
    command.arg(action).arg(input);
    command
}

/// What `make bench-wasm` has made of a program.
fn built(program: &str, extension: &str) -> PathBuf {
    peer("../kotlin").join(program).with_extension(extension)
}

/// Runs a program. For a collector of ours it is first built in `scratch`.
pub fn command(contestant: &str, program: &str, scratch: &Path) -> Command {
    let mut command;
    match contestant {
        V8 => {
            command = Command::new(peer("bin/node"));
            command.arg("--no-warnings");
            command.args([source("bench/run_time/v8.mjs"), built(program, "wasm")]);
        }
        HOTSPOT | G1 => {
            let collector = if contestant == G1 { "-XX:+UseG1GC" } else { "-XX:+UseSerialGC" };
            command = Command::new(peer("bin/java"));
            command.args([collector, "-jar"]).arg(built(program, "jar"));
        }
        NO_RULES => command = Command::new(build_without_rules(program, scratch)),
        collector => {
            let mut build = front_end("build", &built(program, "wasm"));
            build.args(["--collector", collector]);
            command = Command::new(run_time::build(&mut build, scratch.join(collector)));
        }
    }
    command
}

/// The same command, with a log of its pauses.
fn logging(contestant: &str, plain: &Command) -> Command {
    let mut command = Command::new(plain.get_program());
    match contestant {
        V8 => command.arg("--trace-gc"),
        HOTSPOT | G1 => command.arg("-Xlog:gc"),
        _ => command.env("GC_MLIR_STATS", "1"),
    };
    command.args(plain.get_args());
    command
}

/// The milliseconds of the pause that a line of a contestant's log reports.
fn pause(contestant: &str, line: &str) -> Option<f64> {
    let last = |text: &str| text.rsplit(' ').next()?.parse::<f64>().ok();
    match contestant {
        V8 => last(line.split_once(" / ").filter(|it| it.0.contains(" MB, "))?.0),
        HOTSPOT | G1 => last(line.split_once(" Pause ")?.1.strip_suffix("ms")?),
        _ => Some(last(line.strip_prefix("gc-mlir: pause, us:")?)? / 1e3),
    }
}

/// `gc-mlir build` does not optimise a function that has its polls.
fn build_without_rules(program: &str, scratch: &Path) -> PathBuf {
    let plain = run_time::build(
        &mut front_end("translate", &built(program, "wasm")),
        scratch.join("a.mlir"),
    );
    let mut place = Command::new(env!("CARGO_BIN_EXE_gc-mlir-opt"));
    place.arg(plain).args(["--gc-prepare", "--gc-optimise=no-rules", "--gc-place-safepoints"]);
    let mut build = Command::new(env!("CARGO_BIN_EXE_gc-mlir"));
    build.arg("build").arg(run_time::build(&mut place, scratch.join("b.mlir")));
    build.args(["host.c", "wasi.c"].map(|file| source("examples/wasm/runtime").join(file)));
    run_time::build(&mut build, scratch.join(NO_RULES))
}

/// What each contestant takes. All must print what is `expected`, or else the same.
pub fn compete(commands: &[(&'static str, Command)], expected: Option<String>) -> Vec<Figure> {
    let runs = run_time::take_turns(commands, TURNS, expected);
    let figure = |((name, command), runs): (&(&str, Command), Vec<run_time::Figure>)| {
        let best = runs.iter().min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds)).unwrap();
        let logged = logging(name, command).output().unwrap();
        let log = String::from_utf8([logged.stdout, logged.stderr].concat()).unwrap();
        let pauses = log.lines().filter_map(|line| pause(name, line));
        Figure {
            cpu_seconds: best.cpu_seconds,
            peak_megabytes: best.peak_megabytes as f64,
            longest_pause_ms: pauses.reduce(f64::max).expect("each program collects"),
        }
    };
    commands.iter().zip(runs).map(figure).collect()
}

pub fn print_head(contestants: &[&str]) {
    println!("| CPU, s / peak, MB / longest pause, ms | {} |", contestants.join(" | "));
    println!("|---|{}", "--:|".repeat(contestants.len()));
}

pub fn print_figures(program: &str, figures: &[Figure], columns: usize) {
    let cell = |it: &Figure| {
        format!("{:.2} / {} / {:.1}", it.cpu_seconds, it.peak_megabytes, it.longest_pause_ms)
    };
    let cells = (0..columns).map(|column| figures.get(column).map(cell).unwrap_or_default());
    println!("| {program} | {} |", Vec::from_iter(cells).join(" | "));
}

/// Prints what each program takes, and returns the rows of the goals.
fn kotlin() -> Vec<Row> {
    let contestants = [OURS, NO_RULES, V8, HOTSPOT, G1];
    print_head(&contestants);
    let table = PROGRAMS.map(|program| {
        let scratch = tempfile::tempdir().unwrap();
        let expected = source("examples/wasm/kotlin").join(program).with_extension("expected");
        let commands = contestants.map(|name| (name, command(name, program, scratch.path())));
        let figures = compete(&commands, Some(fs::read_to_string(expected).unwrap()));
        print_figures(program, &figures, contestants.len());
        figures
    });
    // For each program, the least that any of these contestants takes.
    let least = |names: &[&str], of: fn(&Figure) -> f64| {
        table.each_ref().map(|figures| {
            let chosen = contestants.iter().zip(figures).filter(|it| names.contains(it.0));
            chosen.map(|it| of(it.1)).fold(f64::INFINITY, f64::min)
        })
    };
    let [cpu, memory]: [fn(&Figure) -> f64; 2] = [|it| it.cpu_seconds, |it| it.peak_megabytes];
    let row = |what: &str, unit, of, (peer_name, peers): (_, &[&str]), goal| {
        let [ours, peer] = [&[OURS][..], peers].map(|it| geometric_mean(least(it, of).into_iter()));
        Row { measure: format!("Geometric mean: {what}"), peer_name, unit, ours, peer, goal }
    };
    let hotspot = ("the better of HotSpot's two", &[HOTSPOT, G1][..]);
    let pairs = least(&[OURS][..], cpu).into_iter().zip(least(hotspot.1, cpu)).zip(PROGRAMS);
    let ((ours, peer), worst) =
        pairs.max_by(|(a, _), (b, _)| (a.0 / a.1).total_cmp(&(b.0 / b.1))).unwrap();
    let measure = format!("The worst, {worst}: CPU time");
    vec![
        row("CPU time", "s", cpu, (V8, &[V8]), Goal::AtMost(1.0)),
        row("peak memory", "MB", memory, (V8, &[V8]), Goal::AtMost(1.0)),
        row("CPU time", "s", cpu, hotspot, Goal::AtMost(0.8)),
        Row { measure, peer_name: hotspot.0, unit: "s", ours, peer, goal: Goal::AtMost(1.25) },
        row("peak memory", "MB", memory, hotspot, Goal::None),
        row("CPU time", "s", cpu, ("itself, without rules", &[NO_RULES]), Goal::None),
    ]
}

fn builds_beside_baseline() -> Option<Row> {
    let baseline = env::var_os(BASELINE)?;
    let times = PROGRAMS.map(|program| {
        let turn = || {
            let (mut old, module) = (Command::new(&baseline), built(program, "wasm"));
            old.arg("build").arg(&module);
            [front_end("build", &module), old].map(|it| building::cost(vec![it]).cpu_seconds)
        };
        let [first, second] = [turn(), turn()];
        [0, 1].map(|side| first[side].min(second[side]))
    });
    let [ours, peer] = [0, 1].map(|side| geometric_mean(times.iter().map(|it| it[side])));
    let measure = "Geometric mean: CPU time to build".to_owned();
    Some(Row { measure, peer_name: "the baseline", unit: "s", ours, peer, goal: Goal::AtMost(1.3) })
}

/// A command of methods that allocate, cast, loop, catch, and call directly and through a table of methods.
fn module(functions: usize) -> tempfile::NamedTempFile {
    let mut text = String::from(
        "(module (rec (type $method (func (param (ref null $node) i32) (result (ref null $node))))
           (type $class (struct (field (ref $method))))
           (type $node (sub (struct (field (ref $class)) (field (mut (ref null $node))) (field i32)))))
         (type $numbers (array (mut i32))) (tag $oops (param (ref null $node)))\n",
    );
    for own in 0..functions {
        let [next, other] = [own + 1, own * 7 + 3].map(|callee| callee % functions);
        let fields = "(field (ref $class)) (field (mut (ref null $node))) (field i32)";
        let class = own / 10;
        if own % 10 == 0 {
            writeln!(
                text,
                "(rec (type $c{class} (sub $node (struct {fields} (field (ref $numbers)))))
                              (type (struct {})))",
                "(field i8)".repeat(class % 32)
            )
            .unwrap();
        }
        writeln!(
            text,
            "(global $v{own} (ref $class) (struct.new $class (ref.func $f{next})))
             (func $f{own} (type $method) (local $list (ref null $node)) (local $all (ref $numbers))
               (if (i32.eqz (local.get 1)) (then (return (local.get 0))))
               (local.set $all (array.new_default $numbers (i32.const {})))
               (loop $again
                 (local.set 1 (i32.sub (local.get 1) (i32.const 1)))
                 (array.set $numbers (local.get $all) (local.get 1) (i32.mul (local.get 1) (i32.const {own})))
                 (local.set $list (struct.new $c{class} (global.get $v{own}) (local.get $list) (local.get 1) (local.get $all)))
                 (local.set 0 (call_ref $method (local.get 0) (local.get 1)
                   (struct.get $class 0 (struct.get $node 0 (local.get 0)))))
                 (br_if $again (local.get 1)))
               (if (ref.test (ref $c{class}) (local.get 0)) (then (throw $oops (local.get $list))))
               (block $caught (result (ref null $node))
                 (try_table (catch $oops $caught)
                   (struct.set $node 1 (local.get $list) (call $f{other} (local.get 0) (struct.get $node 2 (local.get 0)))))
                 (local.get $list)))",
            own % 13 + 8
        )
        .unwrap();
    }
    text += "(func (export \"_start\") (drop (call $f0 (struct.new $node (global.get $v0) (ref.null $node) (i32.const 0)) (i32.const 2)))))";
    let file = tempfile::NamedTempFile::with_suffix(".wat").unwrap();
    fs::write(&file, text).unwrap();
    file
}

fn builds() -> [Row; 3] {
    let [least, small, large] = [1, 300, 3000].map(module);
    let [floor, tenth, ours] =
        [&least, &small, &large].map(|it| building::cost(vec![front_end("build", it.path())]));

    let scratch = tempfile::tempdir().unwrap();
    let mlir =
        run_time::build(&mut front_end("translate", large.path()), scratch.path().join("a.mlir"));
    let mut lower = Command::new(env!("CARGO_BIN_EXE_gc-mlir-opt"));
    let llvm_ir = run_time::build(lower.arg(mlir).arg("--emit=llvm"), scratch.path().join("a.ll"));
    let plain = building::without_gc(&llvm_ir);

    let row = |what: &str, peer_name, unit, [ours, peer]: [f64; 2], goal| {
        let measure = format!("`build`, 3,000 functions: {what}");
        Row { measure, peer_name, unit, ours, peer, goal }
    };
    let memory = [&ours, &tenth].map(|it| it.peak_megabytes - floor.peak_megabytes);
    [
        row("wall time", NO_GC, "s", [ours.seconds, plain.seconds], Goal::AtMost(2.0)),
        row("wall time", TENTH, "s", [ours.seconds, tenth.seconds], LINEAR),
        row("peak memory above that of one", TENTH, "MB", memory, LINEAR),
    ]
}

/// Prints the tables of `docs/wasm.md`.
pub fn print() {
    let rows = Vec::from_iter(kotlin().into_iter().chain(builds()).chain(builds_beside_baseline()));
    println!("\n{}", row::HEAD);
    rows.iter().for_each(|row| println!("{row}"));
}
