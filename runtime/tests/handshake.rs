//! Explores the interleavings of the stop-the-world handshake with loom.
//!
//! Each thread owns a cell that stands for its roots. It writes the cell while it runs, and a
//! stopper writes it during a stop. Loom fails a test if two such writes are unordered, or if the
//! threads deadlock.

#![allow(unsafe_code)]

#[path = "../src/threads/handshake.rs"]
mod handshake;

mod sync {
    pub use loom::sync::{
        Condvar, Mutex, MutexGuard,
        atomic::{AtomicU64, AtomicUsize},
    };

    pub fn wait_for_straggler<'a, T>(on: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        on.wait(guard).unwrap()
    }

    pub fn spin_until(condition: impl Fn() -> bool) -> bool {
        condition()
    }
}

use std::{rc::Rc, sync::atomic::Ordering::Relaxed};

use handshake::{Member, STOP};
use loom::{cell::UnsafeCell, thread};

type World = Rc<handshake::World<Mutator>>;

/// Loom runs all its threads on one, so `Rc` will do, and adds no interleavings of its own.
#[derive(Clone)]
struct Mutator(Rc<(sync::AtomicU64, UnsafeCell<u32>)>);

impl PartialEq for Mutator {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Member for Mutator {
    fn word(&self) -> &sync::AtomicU64 {
        &self.0.0
    }
}

impl Mutator {
    fn attach(world: &World) -> Self {
        let mutator = Self(Rc::new((sync::AtomicU64::new(0), UnsafeCell::new(0))));
        world.add(mutator.clone());
        mutator
    }

    /// Returns how often the roots have been touched.
    fn touch_roots(&self) -> u32 {
        // SAFETY: loom checks that no other access races with this one.
        self.0.1.with_mut(|roots| unsafe {
            *roots += 1;
            *roots
        })
    }

    fn while_safe(&self, world: &World, work: impl FnOnce()) {
        world.become_safe(self);
        work();
        world.come_back(self);
    }

    fn poll(&self, world: &World) {
        if self.word().load(Relaxed) & STOP != 0 {
            self.while_safe(world, || ());
        }
    }

    fn detach(self, world: &World) {
        world.become_safe(&self);
        world.remove(&self);
        // Its memory is the thread's own again.
        self.touch_roots();
    }
}

fn collect(world: &World) {
    world.stop(|| ()).iter().for_each(|mutator| _ = mutator.touch_roots());
    world.resume();
}

/// Runs `threads` side by side, in every order that has at most `preemptions`.
fn explore(preemptions: Option<usize>, threads: &'static [fn(&World)]) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = preemptions;
    model.check(move || {
        let world = Rc::new(handshake::World::new());
        let start = |&body: &fn(&World)| {
            let world = world.clone();
            thread::spawn(move || body(&world))
        };
        let others: Vec<_> = threads[1..].iter().map(start).collect();
        threads[0](&world);
        others.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

fn polling(world: &World) {
    let mutator = Mutator::attach(world);
    mutator.touch_roots();
    mutator.poll(world);
    mutator.touch_roots();
    mutator.detach(world);
}

fn calling_native_code(world: &World) {
    let mutator = Mutator::attach(world);
    mutator.touch_roots();
    mutator.while_safe(world, || ());
    mutator.touch_roots();
    mutator.detach(world);
}

fn collecting(world: &World) {
    let mutator = Mutator::attach(world);
    mutator.while_safe(world, || collect(world));
    assert!(mutator.touch_roots() >= 2);
    mutator.detach(world);
}

#[test]
fn a_polling_thread_never_runs_during_a_stop() {
    explore(None, &[collect, polling]);
}

#[test]
fn a_thread_waits_on_its_way_back_from_a_native_call() {
    explore(Some(5), &[|world| (0..2).for_each(|_| collect(world)), calling_native_code]);
}

#[test]
fn two_threads_that_both_collect_take_turns() {
    explore(Some(4), &[collecting, collecting]);
}

#[test]
fn a_stop_waits_for_each_of_several_threads() {
    explore(Some(3), &[collect, polling, calling_native_code]);
}

#[test]
fn a_thread_that_blocks_in_a_native_call_holds_up_no_stop() {
    explore(
        None,
        &[|world| {
            let (mutator, shared) = (Mutator::attach(world), world.clone());
            let collector = thread::spawn(move || collect(&shared));
            mutator.while_safe(world, || collector.join().unwrap());
            assert_eq!(mutator.touch_roots(), 2);
        }],
    );
}

#[test]
fn a_thread_that_asks_for_a_collection_sees_it_done() {
    explore(
        None,
        &[|world| {
            let (mutator, shared) = (Mutator::attach(world), world.clone());
            let collector = thread::spawn(move || collect(&shared));
            let stops = world.stops();
            mutator.while_safe(world, || world.await_stop_after(stops));
            assert_eq!(mutator.touch_roots(), 2);
            collector.join().unwrap();
        }],
    );
}

#[test]
fn a_visit_never_finds_a_thread_that_has_left() {
    explore(
        None,
        &[
            |world| world.for_each(|mutator| _ = mutator.touch_roots()),
            |world| Mutator::attach(world).detach(world),
        ],
    );
}

#[test]
#[should_panic(expected = "Causality violation")]
fn the_model_catches_a_thread_that_does_not_wait() {
    explore(
        None,
        &[collect, |world| {
            let mutator = Mutator::attach(world);
            world.become_safe(&mutator);
            mutator.touch_roots();
        }],
    );
}
