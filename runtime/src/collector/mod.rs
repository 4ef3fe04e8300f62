//! The collectors: the semispace one, and MMTk's if its library has been linked.

mod external;
mod semispace;

use std::sync::OnceLock;

use crate::threads::Thread;

/// Owns the heap. Each method is called by a running thread, which passes itself.
pub trait Collector: Sync + Send {
    /// Returns `size` zero bytes, and refills the thread's buffer. It may collect.
    fn allocate(&self, thread: Thread, size: usize) -> usize;

    /// Collects all that is unreachable.
    fn collect(&self, thread: Thread);

    /// Collects at a poll, under stress.
    fn stress(&self, thread: Thread) {
        self.collect(thread);
    }

    /// Notes that `object` is being given a reference. It never collects.
    fn remember(&self, _thread: Thread, _object: usize) {}

    /// Forgets a thread that is detaching.
    fn detach(&self, _thread: Thread) {}
}

/// A collector that code can be built for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Semispace,
    Mmtk,
}

impl Kind {
    /// What `--collector` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Semispace => "semispace",
            Self::Mmtk => "mmtk",
        }
    }
}

/// The collector of this program.
pub fn linked() -> Kind {
    external::mmtk().map_or(Kind::Semispace, |_| Kind::Mmtk)
}

/// That collector. It makes no heap until it is asked to allocate or collect.
pub fn get() -> &'static dyn Collector {
    static COLLECTOR: OnceLock<Box<dyn Collector>> = OnceLock::new();
    &**COLLECTOR.get_or_init(|| match external::mmtk() {
        Some(library) => Box::new(external::External::new(library)),
        None => Box::new(semispace::Semispace::new()),
    })
}
