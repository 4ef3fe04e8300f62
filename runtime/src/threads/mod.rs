//! Attached threads, and their states.
//!
//! A thread is *running*, and may then touch the heap, or *safe*, and has then left an [`Anchor`]
//! from which its stack can be walked. A native call makes it safe, and a callback from there makes
//! it run again.

pub mod fibers;
mod handshake;
pub mod native;
mod reserve;
mod stack;
mod sync;

use std::{
    cell::Cell,
    ffi::c_void,
    ptr::{self, NonNull},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use gc_mlir_heap::contract::{Allocator, Buffer};
use handshake::{Member, SAFE, STOP, World};
use stack::{Before, Departure};
pub use stack::{Caller, Stack};

use crate::{
    support::{caller::keeping_errno, error::Fatal, settings::Settings, statistics},
    target::{
        anchor::{self, Anchor},
        mutator::{DETACHED, Mutator, STRESS, UNGUARDED},
    },
};

/// Every attached thread.
pub static WORLD: LazyLock<World<Thread>> = LazyLock::new(World::new);

/// Its destructor detaches a thread that ends. Unlike that of a Rust thread-local, it does not run
/// before the program's exit handlers.
static AT_THREAD_EXIT: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    extern "C" fn forget(_: *mut c_void) {
        if let Some(thread) = Thread::current() {
            thread.remove();
        }
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and the destructor ignores its argument.
    assert_eq!(unsafe { libc::pthread_key_create(&raw mut key, Some(forget)) }, 0);
    key
});

/// Gives an allocator back to its collector.
type Release = unsafe extern "C" fn(Allocator);

struct State {
    mutator: &'static Mutator,
    own_stack: Arc<Stack>,
    /// That one, or a fiber's.
    stack: Cell<NonNull<Stack>>,
    allocator: Cell<Allocator>,
    release_allocator: Cell<Option<Release>>,
}

/// An attached thread. It is good until that thread detaches.
#[derive(Clone, Copy, PartialEq)]
pub struct Thread(NonNull<State>);

// SAFETY: the thread uses its state only while it runs, and others only while it is stopped. The
// handshake orders the two.
unsafe impl Send for Thread {}

impl Member for Thread {
    fn word(&self) -> &AtomicU64 {
        &self.state().mutator.poll
    }

    fn slow_path(work: impl FnOnce()) {
        keeping_errno(work);
    }
}

/// Lets the calling thread run managed code, whatever state it is in. Calls nest.
pub fn attach() -> Thread {
    let (thread, before) = match Thread::current() {
        None => (keeping_errno(Thread::add).0, Before::Detached),
        Some(thread) if thread.is_safe() => {
            WORLD.come_back(&thread);
            (thread, Before::Safe(thread.stack().departure.get()))
        }
        Some(thread) => (thread, Before::Running),
    };
    thread.stack().attachments.borrow_mut().push(before);
    thread
}

/// Undoes the latest [`attach`].
pub fn detach() {
    let thread = Thread::current().filter(|thread| !thread.is_safe());
    let undone = thread.and_then(|it| Some((it, it.stack().attachments.borrow_mut().pop()?)));
    match undone.unwrap_or_else(|| Fatal::UnbalancedDetach.exit()) {
        (thread, Before::Detached) => keeping_errno(|| thread.remove()),
        (thread, Before::Safe(departure)) => thread.depart(departure),
        (_, Before::Running) => {}
    }
}

/// Has every thread keep the end of its stack back, so that an overflow can be thrown.
pub fn keep_reserves() {
    reserve::want();
    WORLD.for_each(|thread| _ = thread.word().fetch_or(UNGUARDED, Relaxed));
}

/// Runs `work` as a running thread, for an entry point that any thread may call in any state. It
/// keeps `errno`.
pub fn while_attached<T>(work: impl FnOnce(Thread) -> T) -> T {
    let running = Thread::current().filter(|thread| !thread.is_safe());
    let thread = running.unwrap_or_else(attach);
    thread.stack().caller.set(Caller::Any);
    let result = keeping_errno(|| work(thread));
    if running.is_none() {
        detach();
    }
    result
}

impl Thread {
    /// The calling thread, if it is attached.
    pub fn current() -> Option<Self> {
        NonNull::new(Mutator::current().thread.get().cast()).map(Self)
    }

    /// The calling thread, which holds references and may be about to stop.
    pub fn running(caller: Caller) -> Self {
        let thread = Self::require_running();
        thread.stack().caller.set(caller);
        thread
    }

    /// The calling thread, which holds references. One that is alone need not have attached.
    pub fn require_running() -> Self {
        let thread = Self::current().unwrap_or_else(|| match keeping_errno(Self::add) {
            (thread, 0) => thread,
            _ => Fatal::NotAttached.exit(),
        });
        if thread.is_safe() {
            Fatal::InNativeCall.exit();
        }
        thread
    }

    fn state(&self) -> &State {
        // SAFETY: the state is freed only by `remove`, once neither its thread nor a stopper has it.
        unsafe { self.0.as_ref() }
    }

    /// Attaches the calling thread. Also returns how many others there are.
    #[cold]
    fn add() -> (Self, usize) {
        crate::target::overflow::guard_thread();
        let mutator = Mutator::current();
        let own_stack = Arc::new(Stack::new(Anchor::default(), None));
        let state = State {
            mutator,
            stack: Cell::new(NonNull::from(&*own_stack)),
            own_stack,
            allocator: Cell::new(ptr::null_mut()),
            release_allocator: Cell::new(None),
        };
        let thread = Self(NonNull::from(Box::leak(Box::new(state))));
        mutator.poll.store(if Settings::get().stress { STRESS } else { 0 }, Relaxed);
        mutator.thread.set(thread.0.as_ptr().cast());
        // SAFETY: the key exists. Any value but null makes its destructor run.
        unsafe { libc::pthread_setspecific(*AT_THREAD_EXIT, thread.0.as_ptr().cast()) };
        let others = WORLD.add(thread);
        reserve::ask(mutator);
        (thread, others)
    }

    fn remove(self) {
        if self.is_safe() {
            WORLD.come_back(&self);
        }
        self.replace_buffer(Buffer::default());
        if let Some(release) = self.state().release_allocator.take() {
            // SAFETY: `own_allocator` was given the two together, and the thread is running.
            unsafe { release(self.allocator().replace(ptr::null_mut())) };
        }
        // A thread may end on a fiber.
        self.stack().phase.set(stack::Phase::Ended);
        self.set_stack(self.own_stack());
        reserve::release(self.stack());
        self.state().mutator.reserve.take();
        self.stack().caller.set(Caller::Any);
        self.stack().attachments.take();
        self.depart(Departure::at(Anchor::default()));
        WORLD.remove(&self);
        // SAFETY: `add` leaked this box, and no stopper can find it any more.
        let mutator = unsafe { Box::from_raw(self.0.as_ptr()) }.mutator;
        mutator.thread.set(ptr::null_mut());
        mutator.buffer.take();
        mutator.poll.store(DETACHED, Relaxed);
    }

    pub fn is_safe(self) -> bool {
        self.word().load(Relaxed) & SAFE != 0
    }

    /// Waits for a collection, if another thread wants one, and says whether it has.
    pub fn stop_if_asked(self) -> bool {
        let is_asked = self.word().load(Relaxed) & STOP != 0;
        is_asked.then(|| self.while_safe(|| ())).is_some()
    }

    fn depart(self, departure: Departure) {
        self.stack().departure.set(departure);
        WORLD.become_safe(&self);
    }

    /// Runs `work`, which must not touch the heap, without holding up a collection.
    pub fn while_safe<T>(self, work: impl FnOnce() -> T) -> T {
        anchor::with_anchor(|&anchor| {
            self.depart(Departure::at(anchor));
            let result = work();
            WORLD.come_back(&self);
            result
        })
    }

    /// Makes the thread safe until [`Self::leave_native`].
    ///
    /// # Safety
    ///
    /// The anchor's frame and the list of pins must last until that has returned.
    pub unsafe fn enter_native(self, anchor: Anchor, pins: *const [usize]) {
        self.depart(Departure { anchor, pins });
    }

    /// Waits for any collection to end, and lets the thread run again.
    pub fn leave_native(self) {
        if self.is_safe() {
            return WORLD.come_back(&self);
        }
        // An exception has left a callback, which therefore never detached.
        let mut attachments = self.stack().attachments.borrow_mut();
        while let Some(Before::Running) = attachments.pop() {}
    }

    /// The memory that compiled code allocates from.
    pub fn buffer(&self) -> &Cell<Buffer> {
        &self.state().mutator.buffer
    }

    /// Gives the thread another buffer, and returns what is left of the old one.
    pub fn replace_buffer(&self, new: Buffer) -> Buffer {
        let old = self.buffer().replace(new);
        statistics::count_allocated(new.free() as isize - old.free() as isize);
        old
    }

    /// The collector's state for this thread, or null.
    pub fn allocator(&self) -> &Cell<Allocator> {
        &self.state().allocator
    }

    /// Gives the thread an allocator, which it passes to `release` when it detaches.
    ///
    /// # Safety
    ///
    /// `release` must accept it, and nothing may replace it.
    pub unsafe fn own_allocator(self, allocator: Allocator, release: Release) {
        self.allocator().set(allocator);
        self.state().release_allocator.set(Some(release));
    }

    /// The stack that it runs on.
    pub fn stack(&self) -> &Stack {
        // SAFETY: the state keeps the thread's own, and a fiber cannot be dropped while it is current.
        unsafe { self.state().stack.get().as_ref() }
    }

    fn set_stack(&self, stack: &Stack) {
        self.state().stack.set(stack.into());
    }

    /// The stack that it began with.
    pub fn own_stack(&self) -> &Arc<Stack> {
        &self.state().own_stack
    }

    /// Whether the calling thread has run into the reserve at the end of its stack.
    pub fn is_out_of_stack(self) -> bool {
        reserve::is_used_up(self.stack())
    }
}
