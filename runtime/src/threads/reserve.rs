//! The end of each stack, which is kept back so that an overflow can be thrown.
//!
//! Touching it takes its guard off and sets a bit in the poll word. The thread goes on, and throws at
//! its next poll, which every recursion has. So nothing is ever thrown out of the middle of native code.
//! The guard goes back at the first poll that is clear of it.

use std::sync::atomic::{
    AtomicBool,
    Ordering::{Relaxed, SeqCst},
};

use super::stack::Stack;
use crate::{
    support::caller::without_cancellation,
    target::{
        memory::PAGE,
        mutator::{Mutator, UNGUARDED},
        overflow, stacks,
    },
};

/// It is enough for a collection, for the unwinder, and for common calls of the C library.
pub const SIZE: usize = 128 << 10;
/// The guard is put back only by frames that are this far from it.
const CLEARANCE: usize = 16 << 10;

static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// From now on each stack gets a reserve, at the first poll that finds [`UNGUARDED`] set.
pub fn want() {
    IS_WANTED.store(true, SeqCst);
}

/// Has the calling thread's next poll guard its stack, if that is wanted.
pub fn ask(mutator: &Mutator) {
    if IS_WANTED.load(SeqCst) {
        mutator.poll.fetch_or(UNGUARDED, Relaxed);
    }
}

/// Says whether the calling thread, which runs on `stack`, is in its reserve. Guards it otherwise.
pub fn is_used_up(stack: &Stack) -> bool {
    let mutator = Mutator::current();
    if mutator.poll.load(Relaxed) & UNGUARDED == 0 {
        return false;
    }
    let here = (&raw const mutator).addr();
    let [start, end] = stack.reserve.get().unwrap_or_else(|| place_in(stack));
    stack.reserve.set(Some([start, end]));
    if !(start..end + CLEARANCE).contains(&here) {
        mutator.poll.fetch_and(!UNGUARDED, Relaxed);
        mutator.reserve.set([start, end]);
        stack.is_guarded.set(true);
        // SAFETY: no frame lies there. If the guard is refused, an overflow ends the program.
        _ = unsafe { stacks::guard(start..end) };
    }
    (start..end).contains(&here)
}

/// It is empty if the stack has no known end, or a fault would not come to the runtime.
fn place_in(stack: &Stack) -> [usize; 2] {
    let own = || without_cancellation(stacks::of_this_thread);
    let whole = stack.mapping.as_ref().map(stacks::Mapping::usable).or_else(own);
    whole.filter(|_| overflow::is_handled()).map_or([0; 2], |whole| {
        let most = if stack.mapping.is_some() { SIZE } else { whole.len() / 4 / PAGE * PAGE };
        [whole.start, whole.start + SIZE.min(most)]
    })
}

/// Called as a thread goes from one stack to another.
pub fn change_over(from: &Stack, to: &Stack) {
    if IS_WANTED.load(Relaxed) {
        let mutator = Mutator::current();
        let was_unguarded = mutator.poll.fetch_and(!UNGUARDED, Relaxed) & UNGUARDED != 0;
        from.is_guarded.set(from.is_guarded.get() && !was_unguarded);
        mutator.reserve.set(to.reserve.get().unwrap_or_default());
        (!to.is_guarded.get()).then(|| ask(mutator));
    }
}

/// Takes the guard off a stack whose memory may be used again.
pub fn release(stack: &Stack) {
    stack.reserve.take().inspect(|&[start, end]| stacks::unguard(start..end));
}
