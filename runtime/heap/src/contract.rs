//! The calls between the runtime and a collector that is a library of its own.
//!
//! Each library is optimised as a whole and holds its own copy of `std`, so only C types cross.

use core::ffi::c_void;

use crate::Tagging;

/// Zeroed memory that compiled code allocates from.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Buffer {
    /// The first free byte.
    pub cursor: usize,
    /// The byte behind the last.
    pub limit: usize,
}

impl Buffer {
    /// How many bytes are left.
    pub fn free(self) -> usize {
        self.limit - self.cursor
    }
}

/// How a root holds its object.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// It keeps the object alive.
    Strong,
    /// It also keeps the object where it is.
    Pinned,
    /// It becomes null when nothing else holds the object.
    Weak,
}

/// Given an object and the collector's own data, says where the object is now.
pub type Forward = unsafe extern "C" fn(object: usize, data: *mut c_void) -> usize;

/// A collection that has traced all that it has been given so far.
#[repr(C)]
pub struct Tracer {
    /// Gives 0 for an object that nothing has reached.
    pub survivor: Forward,
    /// Keeps an object alive. What it refers to is traced later.
    pub trace: Forward,
    /// What both are given.
    pub data: *mut c_void,
    /// Whether old objects may have moved or died.
    pub everything: bool,
}

/// What the environment has asked for.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Options {
    /// The most bytes that the heap may fill.
    pub heap_limit: usize,
    /// How many threads may collect at once.
    pub workers: usize,
    /// Whether to move as much as can be moved, and poison the old copies.
    pub stress: bool,
    /// Whether to mark while the program runs. The code must have been built for that.
    pub is_concurrent: bool,
}

/// What the runtime does for a collector.
#[repr(C)]
pub struct Host {
    /// Called by a collector's thread. Returns once every attached thread has stopped, and says how
    /// words are tagged.
    pub stop_world: extern "C" fn() -> Tagging,
    /// Called by a collector's thread, with the number of bytes that it has copied.
    pub resume_world: extern "C" fn(copied: usize),
    /// Called by an attached thread that has asked for a collection. Returns when it is over.
    pub await_collection: extern "C" fn(),
    /// Passes the roots of one strength through `forward`. The world must be stopped.
    pub update_roots: unsafe extern "C" fn(Strength, Forward, data: *mut c_void),
    /// How many bytes could be copied in the time that the latest roots have taken.
    pub root_work: extern "C" fn() -> usize,
    /// Takes note of a live object that has weak members, at the address where it will stay.
    pub note_weak: unsafe extern "C" fn(object: usize),
    /// Settles what is weak. While it returns true, the collector must trace and call it again.
    pub settle: unsafe extern "C" fn(&Tracer) -> bool,
    /// Ends the program, because the system refuses memory.
    pub out_of_memory: extern "C" fn() -> !,
    /// Ends the program, because the object at this address has no known layout.
    pub bad_object: extern "C" fn(usize) -> !,
}

/// A collector's state for one thread.
pub type Allocator = *mut c_void;

/// What a collector does for the runtime. An attached thread calls each function, with its own
/// allocator, while it is not in a native call.
#[repr(C)]
pub struct Collector {
    /// Called once, before anything else.
    pub start: extern "C" fn(&'static Host, Options),
    /// Called before a thread first needs an allocator.
    pub attach: extern "C" fn() -> Allocator,
    /// Called when a thread is done with its allocator.
    pub detach: unsafe extern "C" fn(Allocator),
    /// Takes back what is left of a buffer. Returns `size` zero bytes, and a new buffer, or 0 if
    /// the heap is full. It may wait for a collection.
    pub allocate: unsafe extern "C" fn(Allocator, size: usize, &mut Buffer) -> usize,
    /// Notes that an object is about to be written. It never collects.
    pub remember: unsafe extern "C" fn(Allocator, object: usize),
    /// Collects all that is unreachable.
    pub collect: unsafe extern "C" fn(Allocator),
    /// Does at a safepoint what is most likely to show a missed root or a missing barrier.
    pub stress: unsafe extern "C" fn(Allocator),
    /// The addresses that its objects may have. Any thread may ask, also before `start`.
    pub extent: extern "C" fn() -> Buffer,
}
