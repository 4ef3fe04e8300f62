//! The time of one pass on one thread, beside LLVM's.

use std::{path::Path, process::Command, time::Duration};

use crate::{
    contestants::{self, PEER_LIMIT_SECONDS},
    row::{Goal, Row},
};

/// One of our passes, and the pipeline that does its job in `opt`.
pub type Pair = (&'static str, &'static str);

pub const REWRITE: Pair = ("gc-rewrite", "rewrite-statepoints-for-gc");
pub const PLACE: Pair = ("gc-place-safepoints", "function(place-safepoints)");

const RUNS: usize = 9;
/// A slower run is not repeated.
const REPEATED_BELOW: Duration = Duration::from_secs(2);

/// The best time of each side. They take turns, so that a slow spell of the machine hits all.
pub fn best_milliseconds<const N: usize>(sides: [&dyn Fn() -> Duration; N]) -> [f64; N] {
    let mut best = sides.map(|run| run());
    for _ in 1..RUNS {
        for (run, best) in sides.iter().zip(&mut best).filter(|side| *side.1 < REPEATED_BELOW) {
            *best = run().min(*best);
        }
    }
    best.map(|time| time.as_secs_f64() * 1e3)
}

pub fn ours((pass, _): Pair, source: &Path) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gc-mlir-opt"));
    command.arg(source).arg(format!("--{pass}")).args(["--emit=bytecode", "-o", "/dev/null"]);
    command.args(["--mlir-timing", "--verify-each=false", "--mlir-disable-threading"]);
    command.arg("--allow-unsafe");
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{report}");
    let row = report.lines().rfind(|row| row.ends_with(pass)).unwrap();
    Duration::from_secs_f64(row.split_whitespace().next().unwrap().parse().unwrap())
}

pub fn compare(pair: Pair, name: &str, source: &Path, times_faster: f64) -> Row {
    let output = tempfile::NamedTempFile::new().unwrap();
    let limit = Duration::from_secs(PEER_LIMIT_SECONDS.into());
    let run_peer = || contestants::peer(source, pair.1, output.path()).unwrap_or(limit);
    let [ours, peer] = best_milliseconds([&|| ours(pair, source), &run_peer]);
    let was_stopped = peer >= limit.as_secs_f64() * 1e3;
    Row {
        measure: format!("`--{}`, {name}", pair.0),
        peer_name: if was_stopped { "LLVM's pass, stopped" } else { "LLVM's pass" },
        unit: "ms",
        ours,
        peer,
        goal: Goal::Faster(times_faster),
    }
}
