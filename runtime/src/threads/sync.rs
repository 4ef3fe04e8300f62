//! What the handshake is built on. Its test puts loom's types here instead.

pub use std::sync::{
    Condvar, Mutex, MutexGuard,
    atomic::{AtomicU64, AtomicUsize},
};
use std::{
    thread,
    time::{Duration, Instant},
};

/// About what it costs to sleep and be woken.
const SPIN: Duration = Duration::from_micros(100);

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
