//! A line on the terminal that shows how far a long build has come.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
    sync::{
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

/// A build that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(250);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Runs `work` on `input`, whose build began at `start`. It reports how much of how much is done.
pub fn shown<T>(
    input: &Path,
    start: Instant,
    work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T,
) -> T {
    if !io::stderr().is_terminal() {
        return work(&|_, _| {});
    }
    let (percent, name) = (&AtomicUsize::new(0), input.file_name().unwrap_or_default().display());
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut is_shown = false;
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if start.elapsed() > PATIENCE {
                    let (percent, seconds) = (percent.load(Relaxed), start.elapsed().as_secs());
                    let line = format!("{CLEAR_LINE}compiling {name}: {percent}%, {seconds} s");
                    is_shown = io::stderr().write_all(line.as_bytes()).is_ok();
                }
            }
            if is_shown {
                _ = io::stderr().write_all(CLEAR_LINE.as_bytes());
            }
        });
        work(&|done, total| _ = percent.fetch_max(100 * done / total, Relaxed))
    })
}
