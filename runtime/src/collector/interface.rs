//! What the entry points ask of a collector.

use std::ops::Range;

use crate::{support::error::Fatal, threads::Thread};

/// Owns the heap. Each method is called by a running thread, which passes itself.
pub trait Collector: Sync + Send {
    /// Returns `size` zero bytes, and refills the thread's buffer. It may collect. The heap
    /// can still be used after it has failed.
    fn allocate(&self, thread: Thread, size: usize) -> Result<usize, Fatal>;

    /// Collects all that is unreachable.
    fn collect(&self, thread: Thread);

    /// Collects at a poll, under stress.
    fn stress(&self, thread: Thread) {
        self.collect(thread);
    }

    /// Where objects may lie, while the world is stopped.
    fn extents(&self) -> Vec<Range<usize>>;

    /// Notes that `object` is being given a reference. It never collects.
    fn remember(&self, _thread: Thread, _object: usize) {}
}
