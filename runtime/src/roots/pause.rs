//! A time in which every thread is stopped, and a collector may update the roots.

use std::{
    cell::Cell,
    sync::Arc,
    time::{Duration, Instant},
};

use gc_mlir_heap::{Tagging, contract::Strength};

use super::{forward::Forward, handles, mapped, thread_locals};
use crate::{
    stack::walker,
    support::{error::Fatal, lock, statistics, tagging},
    target::anchor::Anchor,
    threads::{Stack, WORLD, fibers},
};

/// Each of these takes about as long as copying so many bytes.
const FRAME_COST: usize = 32;
const ROOT_COST: usize = 16;
const PIN_COST: usize = 256;
const FIBER_COST: usize = 512;
const THREAD_COST: usize = 32 << 10;

/// Proof that the world is stopped.
pub struct Pause {
    pub tagging: Tagging,
    work: Cell<usize>,
    stacks: Vec<Arc<Stack>>,
    start: Instant,
    time_to_safepoint: Duration,
}

impl Pause {
    /// Stops every thread, and takes away their buffers. The caller must be safe, or not attached.
    pub fn begin() -> Self {
        let mut start = Instant::now();
        let threads = WORLD.stop(|| start = Instant::now());
        let time_to_safepoint = start.elapsed();
        threads.iter().for_each(|thread| _ = thread.replace_buffer(Default::default()));
        let refreshed = lock(walker()).program.refresh();
        refreshed.unwrap_or_else(|fatal| fatal.exit());
        let mut stacks = fibers::all();
        let work = Cell::new(stacks.len() * FIBER_COST + threads.len() * THREAD_COST);
        stacks.extend(threads.iter().map(|thread| thread.own_stack().clone()));
        Self { tagging: tagging::get(), work, stacks, start, time_to_safepoint }
    }

    /// How many bytes could have been copied in the time that the threads and their roots have taken.
    pub fn work(&self) -> usize {
        self.work.get()
    }

    /// Has it count from a time at which a thread already waited for it.
    pub fn count_from(&mut self, start: Instant) {
        self.start = self.start.min(start);
    }

    /// Passes each root of one strength through `forward`, and stores the answer. A derived pointer
    /// moves as far as its base does.
    pub fn update_roots(&self, strength: Strength, forward: Forward) {
        self.update(strength, forward, true);
    }

    /// The same for all but the weak ones, and a collector that is not told which roots are pins, and
    /// so is spared optional ones.
    pub fn update_strong_roots(&self, forward: Forward) {
        for strength in [Strength::Pinned, Strength::Strong] {
            self.update(strength, forward, false);
        }
    }

    /// Gives `visit` the word in each root of any strength that is no global variable.
    pub fn for_each_local_root(&self, mut visit: impl FnMut(usize)) {
        let keep = &mut |word| {
            visit(word);
            word
        };
        self.update_roots(Strength::Pinned, keep);
        self.update_roots(Strength::Weak, keep);
        // SAFETY: every attached thread is stopped, and no other can end while its roots are read.
        let walked = unsafe {
            handles::update(Strength::Strong, keep);
            thread_locals::for_each(|slot| _ = keep(*slot));
            mapped::update_frames(&mut lock(walker()), &self.stacks, keep)
        };
        walked.unwrap_or_else(|fatal| fatal.exit());
    }

    /// Where each stack is stopped.
    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        self.stacks.iter().map(|stack| stack.top().0)
    }

    fn update(&self, strength: Strength, forward: Forward, can_pin: bool) {
        let cost = if strength == Strength::Pinned { PIN_COST } else { ROOT_COST };
        let forward = &mut |reference| {
            self.work.update(|work| work + cost);
            let moved = self.tagging.forwarded(reference, &mut *forward);
            if strength == Strength::Pinned && moved != reference {
                Fatal::MovedPin(reference).exit();
            }
            moved
        };
        // SAFETY: every thread that could use a handle is stopped.
        unsafe { handles::update(strength, forward) };
        match strength {
            Strength::Strong => {
                // SAFETY: every attached thread is stopped.
                let updated = unsafe { mapped::update(&mut lock(walker()), &self.stacks, forward) };
                let frames = updated.unwrap_or_else(|fatal| fatal.exit());
                self.work.update(|work| work + frames * FRAME_COST);
            }
            Strength::Pinned => {
                for stack in &self.stacks {
                    stack.for_each_pin(|object| _ = forward(object));
                    let visit =
                        |object, must_stay| _ = (must_stay || can_pin).then(|| forward(object));
                    // SAFETY: it is stopped.
                    let visited =
                        unsafe { mapped::for_each_pin(&mut lock(walker()), stack, visit) };
                    visited.unwrap_or_else(|fatal| fatal.exit());
                }
            }
            Strength::Weak => {}
        }
    }

    /// Lets the threads go on. `copied` is how many bytes were moved, if this was a collection.
    pub fn end(self, copied: Option<usize>) {
        if let Some(copied) = copied {
            statistics::record(copied, self.start.elapsed(), self.time_to_safepoint);
        }
        // A fiber's memory goes with its last count, which must be that of a running thread.
        drop(self.stacks);
        WORLD.resume();
    }
}
