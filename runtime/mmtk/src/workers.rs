//! MMTk's threads. A `fork` copies none of them, so they end before it, and start again when needed.

use std::{
    cell::Cell,
    mem,
    sync::{Mutex, MutexGuard},
    thread::{self, JoinHandle},
};

use mmtk::{
    GcStatus, memory_manager,
    scheduler::GCWorker,
    util::{VMThread, VMWorkerThread},
};

use crate::{Binding, host, instance, lock};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    Ended,
    /// This is the child of a fork that came in the middle of another thread's collection.
    Lost,
}

static STATE: Mutex<State> = Mutex::new(State::Running);
static THREADS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

thread_local! {
    /// The lock on [`STATE`], while this thread forks.
    static HELD: Cell<Option<MutexGuard<'static, State>>> = const { Cell::new(None) };
}

pub fn start() {
    memory_manager::initialize_collection(instance(), VMThread::UNINITIALIZED);
    // SAFETY: the handlers are plain functions, which may run on any thread.
    unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
}

pub fn spawn(worker: Box<GCWorker<Binding>>) {
    let work = || {
        memory_manager::start_worker(instance(), VMWorkerThread(VMThread::UNINITIALIZED), worker)
    };
    let thread = thread::Builder::new().name("gc-mlir worker".into()).spawn(work);
    lock(&THREADS).push(thread.unwrap_or_else(|_| (host().out_of_memory)()));
}

/// Runs `request` while there are workers to answer it. It must not wait for them.
pub fn while_running(request: impl FnOnce()) {
    let mut state = lock(&STATE);
    match *state {
        State::Running => {}
        State::Ended => instance().after_fork(VMThread::UNINITIALIZED),
        State::Lost => panic!("the program forked while another of its threads was collecting"),
    }
    *state = State::Running;
    request();
}

extern "C" fn before_fork() {
    let mut state = lock(&STATE);
    // A pause would wait for this thread, which may be at no safepoint.
    let is_idle =
        matches!(instance().get_gc_status(), GcStatus::NotInGC | GcStatus::InConcurrentGC);
    if *state == State::Running && is_idle {
        instance().prepare_to_fork();
        mem::take(&mut *lock(&THREADS)).into_iter().for_each(|thread| _ = thread.join());
        *state = State::Ended;
    }
    HELD.set(Some(state));
}

extern "C" fn in_parent() {
    HELD.take();
}

extern "C" fn in_child() {
    if let Some(mut state) = HELD.take().filter(|state| **state == State::Running) {
        *state = State::Lost;
    }
}
