//! A line on the terminal that shows how far a long build has come.

use std::{
    io::{self, IsTerminal, StderrLock, Write},
    path::Path,
    sync::{
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use crate::files::is_standard_stream;

/// A build that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(250);

/// It changes only under the lock of standard error.
static IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// Standard error, with the line taken away.
pub fn cleared_stderr() -> StderrLock<'static> {
    let mut stderr = io::stderr().lock();
    if IS_SHOWN.swap(false, Relaxed) {
        _ = stderr.write_all(b"\r\x1b[K");
    }
    stderr
}

/// Runs `work` on `input`. It reports how much of how much is done, once it knows.
pub fn shown<T>(input: &Path, work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
    let is_typed = is_standard_stream(input) && io::stdin().is_terminal();
    if is_typed || !io::stderr().is_terminal() {
        return work(&|_, _| {});
    }
    let (start, percent) = (Instant::now(), &AtomicUsize::new(0));
    let name = input.file_name().unwrap_or_default().to_string_lossy();
    let name = &name.replace(char::is_control, "?");
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if start.elapsed() > PATIENCE {
                    let (percent, seconds) = (percent.load(Relaxed), start.elapsed().as_secs());
                    let mut stderr = cleared_stderr();
                    let line = format!("compiling {name}: {percent}%, {seconds} s");
                    IS_SHOWN.store(stderr.write_all(line.as_bytes()).is_ok(), Relaxed);
                }
            }
            drop(cleared_stderr());
        });
        work(&|done, total| _ = percent.fetch_max(100 * done / total.max(1), Relaxed))
    })
}
