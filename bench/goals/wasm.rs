//! `gc-mlir-wasm`: Kotlin programs beside V8 and HotSpot, and the build of a large module beside LLVM.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    LINEAR, TENTH, building,
    row::{self, Goal, NO_GC, Row},
    run_time::{self, COLLECTORS, HOTSPOT, peer, source},
};

const PROGRAMS: [&str; 7] =
    ["cache", "database", "graph", "interpreter", "json", "raytrace", "sequences"];
const V8: &str = "V8";
/// The run with the least CPU time counts. One more, with a log, gives the pauses.
const TURNS: usize = 3;

#[derive(Clone, Copy)]
struct Figure {
    cpu_seconds: f64,
    peak_megabytes: f64,
    longest_pause_ms: f64,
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

/// Runs a program that, for a collector of ours, has been built in `scratch`.
fn command(contestant: &str, program: &str, scratch: &Path, logs: bool) -> Command {
    let mut command;
    match contestant {
        V8 => {
            command = Command::new(peer("bin/node"));
            command.arg("--no-warnings").args(logs.then_some("--trace-gc"));
            command.args([source("bench/run_time/v8.mjs"), built(program, "wasm")]);
        }
        HOTSPOT => {
            command = Command::new(peer("bin/java"));
            command.args(logs.then_some("-Xlog:gc")).args(["-XX:+UseSerialGC", "-jar"]);
            command.arg(built(program, "jar"));
        }
        collector => {
            command = Command::new(scratch.join(collector));
            command.envs(logs.then_some(("GC_MLIR_STATS", "1")));
        }
    }
    command
}

/// The milliseconds of the pause that a line of a contestant's log reports.
fn pause(contestant: &str, line: &str) -> Option<f64> {
    let last = |text: &str| text.rsplit(' ').next()?.parse::<f64>().ok();
    match contestant {
        V8 => last(line.split_once(" / ").filter(|it| it.0.contains(" MB, "))?.0),
        HOTSPOT => last(line.split_once(" Pause ")?.1.strip_suffix("ms")?),
        _ => Some(last(line.strip_prefix("gc-mlir: pause, us:")?)? / 1e3),
    }
}

fn measure(program: &str, contestants: &[&'static str]) -> Vec<Figure> {
    let scratch = tempfile::tempdir().unwrap();
    let scratch = scratch.path();
    for collector in COLLECTORS {
        let mut build = front_end("build", &built(program, "wasm"));
        run_time::build(build.args(["--collector", collector]), scratch.join(collector));
    }
    let expected = source("examples/wasm/kotlin").join(program).with_extension("expected");
    let expected = fs::read_to_string(expected).unwrap();
    let mut runs = vec![Vec::new(); contestants.len()];
    for _ in 0..TURNS {
        for (name, runs) in contestants.iter().zip(&mut runs) {
            let (run, output) = run_time::time(name, &mut command(name, program, scratch, false));
            assert_eq!(output, expected, "{program} on {name}");
            runs.push(run);
        }
    }
    let figure = |(name, runs): (&&str, Vec<run_time::Figure>)| {
        let best = runs.iter().min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds)).unwrap();
        let logged = command(name, program, scratch, true).output().unwrap();
        let log = String::from_utf8([logged.stdout, logged.stderr].concat()).unwrap();
        let pauses = log.lines().filter_map(|line| pause(name, line));
        Figure {
            cpu_seconds: best.cpu_seconds,
            peak_megabytes: best.peak_megabytes as f64,
            longest_pause_ms: pauses.reduce(f64::max).expect("each program collects"),
        }
    };
    contestants.iter().zip(runs).map(figure).collect()
}

/// Prints what each program takes, and returns the rows of the goals.
fn kotlin() -> Vec<Row> {
    let contestants = [COLLECTORS, &[V8, HOTSPOT]].concat();
    println!("| CPU, s / peak, MB / longest pause, ms | {} |", contestants.join(" | "));
    println!("|---|{}", "--:|".repeat(contestants.len()));
    let table = PROGRAMS.map(|program| {
        let figures = measure(program, &contestants);
        let cell = |it: &Figure| {
            format!("{:.2} / {} / {:.1}", it.cpu_seconds, it.peak_megabytes, it.longest_pause_ms)
        };
        println!("| {program} | {} |", Vec::from_iter(figures.iter().map(cell)).join(" | "));
        figures
    });
    let row = |what: &str, unit, of: fn(&Figure) -> f64, peer_name| {
        let mean = |name| {
            let column = contestants.iter().position(|&it| it == name).unwrap();
            let product: f64 = table.iter().map(|figures| of(&figures[column])).product();
            product.powf(1.0 / PROGRAMS.len() as f64)
        };
        let goal = if peer_name == V8 { Goal::AtMost(1.0) } else { Goal::None };
        let measure = format!("Kotlin, geometric mean: {what}");
        Row { measure, peer_name, unit, ours: mean(COLLECTORS[0]), peer: mean(peer_name), goal }
    };
    let rows = [V8, HOTSPOT].map(|name| {
        [
            row("CPU time", "s", |it| it.cpu_seconds, name),
            row("peak memory", "MB", |it| it.peak_megabytes, name),
        ]
    });
    rows.into_iter().flatten().collect()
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
    let rows = Vec::from_iter(builds().into_iter().chain(kotlin()));
    println!("\n{}", row::HEAD);
    rows.iter().for_each(|row| println!("{row}"));
}
