//! What the handshake is built on. Its test puts loom's types here instead.

pub use std::sync::{
    Condvar, Mutex, MutexGuard,
    atomic::{AtomicU64, AtomicUsize},
};
use std::{
    io::{self, Write},
    sync::Once,
    thread,
    time::{Duration, Instant},
};

use crate::support::caller::without_cancellation;

/// About what it costs to sleep and be woken.
const SPIN: Duration = Duration::from_micros(100);

/// A thread that has not stopped after this long is most likely blocked.
const PATIENCE: Duration = Duration::from_secs(3);

/// Waits on `condition`. A deadlock with a blocked thread is an easy mistake, so it gets a hint.
pub fn wait_for_straggler<'a, T>(
    condition: &Condvar,
    guard: MutexGuard<'a, T>,
) -> MutexGuard<'a, T> {
    static HINT: Once = Once::new();
    let (guard, wait) = condition.wait_timeout(guard, PATIENCE).expect("a panic aborts");
    if wait.timed_out() {
        let hint = "gc-mlir: warning: a collection is still waiting for a thread to stop; mark \
                    each call that may block gc.native\n";
        HINT.call_once(|| _ = without_cancellation(|| io::stderr().write_all(hint.as_bytes())));
    }
    guard
}

/// Tests `condition` for a short while, and says whether it came true.
pub fn spin_until(condition: impl Fn() -> bool) -> bool {
    let mut start = None;
    while !condition() {
        if start.get_or_insert_with(Instant::now).elapsed() > SPIN {
            return false;
        }
        // The thread that is awaited may need this core.
        thread::yield_now();
    }
    true
}
