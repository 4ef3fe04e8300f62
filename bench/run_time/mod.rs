//! Run time under our collectors, beside malloc, Boehm's collector, OCaml and HotSpot.
//!
//! `install-peers.sh` installs the peers. Every program of a workload must print the same.

use std::{
    fmt::Write,
    fs,
    io::Read,
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    time::Instant,
};

use wait4::Wait4;

/// Each program gets this many turns, and its fastest run counts.
const TURNS: usize = 3;
/// A virtual machine's host may take back the pages that have been free for a moment. A second run
/// finds those of the first.
const RUNS_IN_A_TURN: usize = 2;

pub const MALLOC: &str = "C, malloc and free";
pub const BOEHM: &str = "C, Boehm";
pub const OCAML: &str = "OCaml";
pub const HOTSPOT: &str = "HotSpot Serial";
pub const COLLECTORS: &[&str] =
    if cfg!(feature = "mmtk") { &["semispace", "mmtk"] } else { &["semispace"] };

/// One program, in each language that has it. Paths start at the root of the repository.
pub struct Workload {
    pub arguments: &'static [&'static str],
    pub mlir: &'static str,
    pub c: Option<&'static str>,
    pub ocaml: Option<&'static str>,
    /// Its class is named like its file.
    pub java: Option<&'static str>,
}

pub const BINARY_TREES: Workload = Workload {
    arguments: &["18"],
    mlir: "examples/binary-trees.mlir",
    c: Some("bench/run_time/binary-trees.c"),
    java: None,
    ocaml: Some("bench/run_time/binary_trees.ml"),
};

/// What one contestant took: a collector, or one of the peers above.
#[derive(Clone, Copy)]
pub struct Figure {
    pub contestant: &'static str,
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: u64,
}

/// A path in the repository.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A path in the directory that the peers are installed in.
pub fn peer(path: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("../peers").join(path)
}

/// Has `command` write `program`.
pub fn build(command: &mut Command, program: PathBuf) -> PathBuf {
    let built = command.arg("-o").arg(&program).status().is_ok_and(|status| status.success());
    assert!(built, "{command:?} failed; `make bench-runtime` installs the peers");
    program
}

/// Builds a source of the repository as the program `scratch/COLLECTOR`.
pub fn build_ours(mlir: &str, collector: &str, scratch: &Path) -> PathBuf {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gc-mlir"));
    command.arg("build").arg(source(mlir)).args(["--collector", collector]);
    build(&mut command, scratch.join(collector))
}

/// Leaves its classes in `scratch`.
pub fn compile_java(file: &Path, scratch: &Path) {
    let compiled = Command::new(peer("bin/javac")).arg("-d").args([scratch, file]).status();
    assert!(compiled.is_ok_and(|it| it.success()), "`make bench` installs the peers");
}

impl Workload {
    fn commands(&self, scratch: &Path) -> Vec<(&'static str, Command)> {
        let ours = COLLECTORS.iter().map(|&name| (name, build_ours(self.mlir, name, scratch)));
        let mut programs = Vec::from_iter(ours);
        for (name, flags) in [(MALLOC, &[][..]), (BOEHM, &["-DBOEHM", "-lgc"])] {
            let Some(c) = self.c else { break };
            let mut clang = Command::new(Path::new(env!("LLVM_PREFIX")).join("bin/clang"));
            clang.arg("-O2").arg(source(c)).args(flags);
            programs.push((name, build(&mut clang, scratch.join(name))));
        }
        if let Some(ocaml) = self.ocaml {
            // The compiler leaves files beside its input.
            fs::copy(source(ocaml), scratch.join("peer.ml")).unwrap();
            let mut command = Command::new("ocamlopt");
            command.current_dir(scratch).args(["-unsafe", "-inline", "100", "peer.ml"]);
            programs.push((OCAML, build(&mut command, scratch.join(OCAML))));
        }
        let mut commands =
            Vec::from_iter(programs.into_iter().map(|it| (it.0, Command::new(it.1))));
        if let Some(java) = self.java.map(source) {
            compile_java(&java, scratch);
            let mut command = Command::new(peer("bin/java"));
            command.args(["-XX:+UseSerialGC", "-cp"]).arg(scratch).args(java.file_stem());
            commands.push((HOTSPOT, command));
        }
        commands.iter_mut().for_each(|it| _ = it.1.args(self.arguments));
        commands
    }

    /// Builds and times every contestant.
    pub fn measure(&self) -> Vec<Figure> {
        let scratch = tempfile::tempdir().unwrap();
        let runs = take_turns(&self.commands(scratch.path()), TURNS, None);
        let fastest =
            |runs: Vec<Figure>| runs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.into_iter().filter_map(fastest).collect()
    }
}

/// The runs of each contestant. All must print what is `expected`, or else the same.
pub fn take_turns(
    commands: &[(&'static str, Command)],
    turns: usize,
    mut expected: Option<String>,
) -> Vec<Vec<Figure>> {
    let mut runs = vec![Vec::new(); commands.len()];
    for _ in 0..turns {
        for ((name, command), runs) in commands.iter().zip(&mut runs) {
            for _ in 0..RUNS_IN_A_TURN {
                let (figure, output) = time(name, command);
                assert_eq!(*expected.get_or_insert(output.clone()), output, "{name} differs");
                runs.push(figure);
            }
        }
    }
    runs
}

/// How a process has ended, and what it has taken.
pub struct Ended {
    pub status: ExitStatus,
    pub output: String,
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
}

/// Runs the program of `command` with its arguments, and its standard error going to `errors`.
pub fn watch(command: &Command, errors: Stdio) -> Ended {
    // A child's peak memory starts from its parent's, and this process has LLVM loaded.
    let (peak, mut timed) = (tempfile::NamedTempFile::new().unwrap(), Command::new("time"));
    timed.args(["-q", "-f", "%M", "-o"]).arg(peak.path());
    timed.arg(command.get_program()).args(command.get_args());
    let (mut child, mut output) =
        (timed.stdout(Stdio::piped()).stderr(errors).spawn().unwrap(), String::new());
    child.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    let ended = child.wait4().unwrap();
    let cpu_seconds = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
    let kibibytes: u64 = fs::read_to_string(peak).unwrap().trim().parse().unwrap();
    Ended { status: ended.status, output, cpu_seconds, peak_bytes: kibibytes * 1024 }
}

/// Runs `command` once, and also returns what it printed.
fn time(contestant: &'static str, command: &Command) -> (Figure, String) {
    let start = Instant::now();
    let Ended { status, output, cpu_seconds, peak_bytes } = watch(command, Stdio::inherit());
    let (seconds, peak_megabytes) = (start.elapsed().as_secs_f64(), peak_bytes / 1_000_000);
    assert!(status.success(), "{command:?} failed");
    (Figure { contestant, seconds, cpu_seconds, peak_megabytes }, output)
}

/// The median, the 99th percentile and the most, in microseconds, beside a thread in a tight loop.
fn time_to_safepoint(collector: &str) -> Vec<String> {
    let scratch = tempfile::tempdir().unwrap();
    let mut command =
        Command::new(build_ours("bench/run_time/tight-loop.mlir", collector, scratch.path()));
    // With one worker, two cores are one for each thread that is not asleep.
    let run = command.env("GC_MLIR_STATS", "1").env("GC_MLIR_WORKERS", "1").output().unwrap();
    let report = String::from_utf8(run.stderr).unwrap();
    assert!(run.status.success(), "{report}");
    let (_, line) = report.split_once("time to safepoint").unwrap();
    let after = |word| line.split_whitespace().skip_while(|&it| it != word).nth(1).unwrap().into();
    ["median", "p99", "max"].map(after).into()
}

/// A table of those times.
pub fn times_to_safepoint(collectors: &[&str]) -> String {
    let mut text =
        "| Time to safepoint, µs | Median | 99th percentile | Most |\n|---|--:|--:|--:|\n"
            .to_owned();
    for collector in collectors {
        writeln!(text, "| {collector} | {} |", time_to_safepoint(collector).join(" | ")).unwrap();
    }
    text
}
