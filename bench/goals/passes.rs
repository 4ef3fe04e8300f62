//! The time of one pass on one thread, beside LLVM's.

use std::{path::Path, time::Duration};

use crate::{
    contestants::{self, PEER_LIMIT_SECONDS},
    row::{Goal, Row},
};

/// One of our passes, and the pipeline that does its job in `opt`.
pub type Pair = (&'static str, &'static str);

pub const REWRITE: Pair = ("gc-rewrite", "rewrite-statepoints-for-gc");
pub const PLACE: Pair = ("gc-place-safepoints", "function(place-safepoints)");

const RUNS: usize = 7;
/// A slower run is not repeated.
const REPEATED_BELOW: Duration = Duration::from_secs(2);

fn median_milliseconds(run: impl Fn() -> Duration) -> f64 {
    let mut times = vec![run()];
    if times[0] < REPEATED_BELOW {
        times.extend((1..RUNS).map(|_| run()));
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

pub fn ours((pass, _): Pair, source: &Path) -> f64 {
    let context = contestants::context();
    let module = contestants::import(&context, source);
    median_milliseconds(|| contestants::ours(&context, &module, pass).0)
}

/// A run of `opt` that is given up counts with its limit, so the ratio is then a lower bound.
pub fn compare(pair: Pair, name: &str, source: &Path, times_faster: f64) -> Row {
    let output = tempfile::NamedTempFile::new().unwrap();
    let limit = Duration::from_secs(PEER_LIMIT_SECONDS.into());
    Row {
        measure: format!("`--{}`, {name}", pair.0),
        peer_name: "LLVM's pass",
        unit: "ms",
        ours: ours(pair, source),
        peer: median_milliseconds(|| {
            contestants::peer(source, pair.1, output.path()).unwrap_or(limit)
        }),
        goal: Goal::Faster(times_faster),
    }
}
