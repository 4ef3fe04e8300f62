//! Stops and resumes every attached thread. `tests/handshake.rs` model-checks this file.
//!
//! Each thread has a word, which its polls compare with zero. The thread alone changes [`SAFE`] in
//! it, and the stopper alone [`STOP`], both by atomic updates, so exactly one of them sees the other
//! and counts the thread as stopped. A thread cannot clear `SAFE` while `STOP` is set.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::sync::{
    AtomicU64, AtomicUsize, Condvar, Mutex, MutexGuard, spin_until, wait_for_straggler,
};

/// Somebody wants the thread to stop, or to stay stopped.
pub const STOP: u64 = 1;
/// The thread does not touch the heap or its roots: it is in a native call, or waiting.
pub const SAFE: u64 = 2;

/// A thread, as the handshake sees it.
pub trait Member: Clone + PartialEq {
    /// Its poll word. Bits other than [`STOP`] and [`SAFE`] are left alone.
    fn word(&self) -> &AtomicU64;

    /// Runs the part of a change of state that takes the lock, on the thread itself.
    fn slow_path(work: impl FnOnce()) {
        work();
    }
}

/// The attached threads.
pub struct World<T> {
    state: Mutex<State<T>>,
    /// Wakes those who wait for their turn, or for the end of a stop.
    changed: Condvar,
    /// Wakes the stopper.
    arrived: Condvar,
    /// How many threads the stopper still waits for.
    running: AtomicUsize,
}

struct State<T> {
    members: Vec<T>,
    stopping: bool,
    /// How many threads wait for the end of a stop. The next one starts only when they have all
    /// gone on, so that frequent stops starve nobody.
    held: usize,
    /// Stops take turns. These count those that have been asked for, and those that have ended.
    asked: u64,
    ended: u64,
}

type Guard<'a, T> = MutexGuard<'a, State<T>>;

const UNPOISONED: &str = "no thread panics with the lock";

impl<T: Member> World<T> {
    pub fn new() -> Self {
        let state = State { members: Vec::new(), stopping: false, held: 0, asked: 0, ended: 0 };
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
            arrived: Condvar::new(),
            running: AtomicUsize::new(0),
        }
    }

    fn lock(&self) -> Guard<'_, T> {
        self.state.lock().expect(UNPOISONED)
    }

    /// Takes the lock at a time when no stop is under way.
    fn between_stops(&self) -> Guard<'_, T> {
        let mut state = self.lock();
        if state.stopping {
            state.held += 1;
            while state.stopping {
                state = self.changed.wait(state).expect(UNPOISONED);
            }
            state.held -= 1;
            if state.held == 0 && state.asked != state.ended {
                self.changed.notify_all();
            }
        }
        state
    }

    /// Adds a running thread, whose word has neither bit set. Returns how many others there are.
    pub fn add(&self, member: T) -> usize {
        let mut state = self.between_stops();
        state.members.push(member);
        state.members.len() - 1
    }

    /// Removes a thread that is safe. Afterwards no stopper looks at it.
    pub fn remove(&self, member: &T) {
        self.between_stops().members.retain(|other| other != member);
    }

    /// From now on the calling thread holds up no stop. A stopper sees all that it has written.
    pub fn become_safe(&self, member: &T) {
        let asked = member.word().fetch_or(SAFE, AcqRel) & STOP != 0;
        if asked && self.running.fetch_sub(1, AcqRel) == 1 {
            T::slow_path(|| {
                // Taking the lock puts this either before the stopper's test or after its wait.
                drop(self.lock());
                self.arrived.notify_one();
            });
        }
    }

    /// Undoes [`Self::become_safe`], once no stop is under way.
    pub fn come_back(&self, member: &T) {
        let unless_stopped = |word| (word & STOP == 0).then_some(word & !SAFE);
        if member.word().fetch_update(Acquire, Relaxed, unless_stopped).is_err() {
            T::slow_path(|| {
                let _no_stop = self.between_stops();
                member.word().fetch_and(!SAFE, Acquire);
            });
        }
    }

    /// Visits each thread. None can be removed meanwhile.
    pub fn for_each(&self, visit: impl FnMut(&T)) {
        self.lock().members.iter().for_each(visit);
    }

    /// How many stops have ended. It cannot change while the calling thread is running.
    pub fn stops(&self) -> u64 {
        self.lock().ended
    }

    /// Waits until more than `stops` have ended. The calling thread must be safe.
    pub fn await_stop_after(&self, stops: u64) {
        let mut state = self.lock();
        while state.ended == stops {
            state = self.changed.wait(state).expect(UNPOISONED);
        }
    }

    /// Returns all threads, once they are safe. The caller must be safe itself, or not attached.
    /// `asking` is called when its turn has come, just before the threads are asked.
    pub fn stop(&self, asking: impl FnOnce()) -> Vec<T> {
        let mut state = self.lock();
        let turn = state.asked;
        state.asked += 1;
        while state.ended != turn || state.held > 0 {
            state = self.changed.wait(state).expect(UNPOISONED);
        }
        state.stopping = true;
        let members = state.members.clone();
        asking();
        self.running.store(members.len(), Relaxed);
        for member in &members {
            if member.word().fetch_or(STOP, AcqRel) & SAFE != 0 {
                self.running.fetch_sub(1, AcqRel);
            }
        }
        drop(state);

        // A running thread polls sooner than a sleeping one wakes.
        let all_safe = || self.running.load(Acquire) == 0;
        if !spin_until(all_safe) {
            let mut state = self.lock();
            while !all_safe() {
                state = wait_for_straggler(&self.arrived, state);
            }
        }
        members
    }

    /// Ends a stop. Any thread may call it for the one that began it.
    pub fn resume(&self) {
        let mut state = self.lock();
        for member in &state.members {
            member.word().fetch_and(!STOP, Release);
        }
        state.stopping = false;
        state.ended += 1;
        drop(state);
        self.changed.notify_all();
    }
}
