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

const RUNS: usize = 5;
/// A slower run is not repeated.
const REPEATED_BELOW: Duration = Duration::from_secs(2);

fn median_milliseconds(mut run: impl FnMut() -> Duration) -> f64 {
    let mut times = vec![run()];
    if times[0] < REPEATED_BELOW {
        times.extend((1..RUNS).map(|_| run()));
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

pub fn ours((pass, _): Pair, source: &Path) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gc-mlir-opt"));
    command.arg(source).arg(format!("--{pass}")).args(["--emit=bytecode", "-o", "/dev/null"]);
    command.args(["--mlir-timing", "--verify-each=false", "--mlir-disable-threading"]);
    median_milliseconds(|| {
        let output = command.output().unwrap();
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{report}");
        let row = report.lines().rfind(|row| row.ends_with(pass)).unwrap();
        Duration::from_secs_f64(row.split_whitespace().next().unwrap().parse().unwrap())
    })
}

pub fn compare(pair: Pair, name: &str, source: &Path, times_faster: f64) -> Row {
    let output = tempfile::NamedTempFile::new().unwrap();
    let limit = Duration::from_secs(PEER_LIMIT_SECONDS.into());
    let peer =
        median_milliseconds(|| contestants::peer(source, pair.1, output.path()).unwrap_or(limit));
    Row {
        measure: format!("`--{}`, {name}", pair.0),
        peer_name: if peer < limit.as_secs_f64() * 1e3 {
            "LLVM's pass"
        } else {
            "LLVM's pass, stopped"
        },
        unit: "ms",
        ours: ours(pair, source),
        peer,
        goal: Goal::Faster(times_faster),
    }
}
