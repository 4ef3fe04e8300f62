//! What `GC_MLIR_STATS=1` prints when the program exits.

use std::{
    collections::BTreeMap,
    fmt,
    io::{self, Write},
    sync::{
        Mutex,
        atomic::{AtomicIsize, Ordering::Relaxed},
    },
    time::Duration,
};

use super::{settings::Settings, sync::lock};

/// Times are rounded up to this many bits, which bounds the memory and errs by less than 2%.
const PRECISION: u32 = 7;

static STATISTICS: Mutex<Statistics> =
    Mutex::new(Statistics { copied: 0, pauses: Times::NONE, times_to_safepoint: Times::NONE });

/// A buffer counts whole, until what is left of it is given back.
static ALLOCATED: AtomicIsize = AtomicIsize::new(0);

struct Statistics {
    copied: usize,
    pauses: Times,
    times_to_safepoint: Times,
}

/// A histogram of nanoseconds.
struct Times {
    counts: BTreeMap<u64, u64>,
    count: u64,
    total: u64,
}

impl Times {
    const NONE: Self = Self { counts: BTreeMap::new(), count: 0, total: 0 };

    fn add(&mut self, time: Duration) {
        let time = time.as_nanos() as u64;
        let step = 1 << (u64::BITS - time.leading_zeros()).saturating_sub(PRECISION);
        *self.counts.entry(time.next_multiple_of(step)).or_default() += 1;
        self.count += 1;
        self.total += time;
    }

    /// The least time that `percent` of all do not exceed.
    fn percentile(&self, percent: u64) -> u64 {
        let (rank, mut seen) = ((self.count * percent).div_ceil(100), 0);
        let found = self.counts.iter().find(|&(_, count)| {
            seen += count;
            seen >= rank
        });
        found.map_or(0, |(&time, _)| time)
    }
}

impl fmt::Display for Times {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [total, median, p99, max] =
            [self.total, self.percentile(50), self.percentile(99), self.percentile(100)]
                .map(|nanoseconds| nanoseconds as f64 / 1e3);
        write!(out, "total {total:.1} median {median:.1} p99 {p99:.1} max {max:.1}")
    }
}

/// Counts bytes that are handed to the program, or given back.
pub fn count_allocated(bytes: isize) {
    if Settings::get().statistics {
        ALLOCATED.fetch_add(bytes, Relaxed);
    }
}

/// Counts one collection.
pub fn record(copied: usize, pause: Duration, time_to_safepoint: Duration) {
    if Settings::get().statistics {
        let mut statistics = lock(&STATISTICS);
        statistics.copied += copied;
        statistics.pauses.add(pause);
        statistics.times_to_safepoint.add(time_to_safepoint);
    }
}

/// Prints the figures so far to standard error.
pub fn print(collector: &str) {
    let Statistics { copied, pauses, times_to_safepoint } = &*lock(&STATISTICS);
    let (collections, allocated) = (pauses.count, ALLOCATED.load(Relaxed));
    let text = format!(
        "gc-mlir: collector: {collector}\n\
         gc-mlir: collections: {collections}\n\
         gc-mlir: bytes copied: {copied}\n\
         gc-mlir: pause, us: {pauses}\n\
         gc-mlir: time to safepoint, us: {times_to_safepoint}\n\
         gc-mlir: bytes allocated: {allocated}\n"
    );
    _ = io::stderr().write_all(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_never_too_low_and_nearly_exact() {
        let mut times = Times::NONE;
        (1..=1000).for_each(|micros| times.add(Duration::from_micros(micros)));
        for (percent, exact) in [(50, 500_000), (99, 990_000), (100, 1_000_000)] {
            assert!((exact..exact + exact / 50).contains(&times.percentile(percent)), "{percent}");
        }
        assert_eq!(Times::NONE.percentile(99), 0);
    }
}
