//! Stacks that a thread switches between. One that is suspended has no frame of the runtime's: it is
//! walked from its anchor, and goes on by returning there.

use std::{
    ptr,
    sync::{Arc, LazyLock, Mutex},
};

use hashbrown::HashMap;

use super::{
    Thread, reserve,
    stack::{Caller, Departure, Phase, Stack},
};
use crate::{
    support::{error::Fatal, lock},
    target::{anchor::Anchor, stacks::Mapping},
};

const DEFAULT_SIZE: usize = 256 << 10;

/// Every fiber that has not been dropped, by its address.
static FIBERS: LazyLock<Mutex<HashMap<usize, Arc<Stack>>>> = LazyLock::new(Mutex::default);

/// A fiber that will begin at `start`, which is to call `body`.
pub fn new(start: usize, body: usize, size: usize) -> Result<Arc<Stack>, Fatal> {
    let size = if size == 0 { DEFAULT_SIZE } else { size };
    let mapping = Mapping::new(size.saturating_add(reserve::SIZE))?;
    let anchor = Anchor::starting(start, body, mapping.usable().end);
    let fiber = Arc::new(Stack::new(anchor, Some(mapping)));
    lock(&FIBERS).insert(Arc::as_ptr(&fiber).addr(), fiber.clone());
    Ok(fiber)
}

/// Frees a fiber, whatever frames it has.
///
/// # Safety
///
/// It must be a stack, and if it came from [`new`], the count that `Arc::into_raw` has left.
pub unsafe fn remove(fiber: *const Stack) -> Result<(), Fatal> {
    let listed = lock(&FIBERS).remove(&fiber.addr());
    let listed = listed.filter(|it| it.phase.get() != Phase::Current).ok_or(Fatal::BadFiber(
        "gc_mlir_drop_fiber was given a fiber that is running or has been dropped, or a thread's own",
    ))?;
    reserve::release(&listed);
    // SAFETY: the caller gives that count up.
    drop(unsafe { Arc::from_raw(fiber) });
    Ok(())
}

/// Those that have frames. The world must be stopped.
pub fn all() -> Vec<Arc<Stack>> {
    lock(&FIBERS).values().filter(|fiber| fiber.has_frames()).cloned().collect()
}

/// Suspends the thread's stack at `anchor`, and has `target` go on with `value`.
///
/// # Safety
///
/// `target` must lie in an `Arc`. The frames inside the anchor's are given up, and nothing in them is
/// dropped.
pub unsafe fn switch(thread: Thread, anchor: Anchor, target: &Stack, value: usize) -> ! {
    let current = thread.stack();
    // Compiled code may keep the address of a thread-local variable across any call.
    if target.phase.get() != Phase::New && target.owner.get() != current.owner.get() {
        Fatal::BadFiber("gc_mlir_switch was given a fiber that another thread has run").exit();
    } else if target.has_ended() {
        Fatal::BadFiber("gc_mlir_switch was given a fiber that has ended").exit();
    }
    current.departure.set(Departure::at(anchor));
    current.caller.set(Caller::Any);
    current.phase.set(Phase::Suspended);
    if !ptr::eq(current, target) {
        // SAFETY: every stack lies in an `Arc`, whose count this leaves as it is.
        let own = std::mem::ManuallyDrop::new(unsafe { Arc::from_raw(current) });
        target.resumer.replace(Arc::downgrade(&own));
    }
    // SAFETY: it is new or suspended, and this thread's.
    unsafe { enter(thread, target, value) }
}

/// Goes on with the fiber that has last switched to this one, or else with the thread's own stack.
pub fn end(thread: Thread, result: usize) -> ! {
    thread.stack().phase.set(Phase::Ended);
    let resumer = thread.stack().resumer.take().upgrade().filter(|it| !it.has_ended());
    let target = resumer.map_or(Arc::as_ptr(thread.own_stack()), |it| Arc::as_ptr(&it));
    // SAFETY: the list of fibers or the thread keeps it, and this thread has suspended it.
    unsafe { enter(thread, &*target, result) }
}

/// # Safety
///
/// `target` must be new, or suspended by this thread.
unsafe fn enter(thread: Thread, target: &Stack, value: usize) -> ! {
    target.owner.set(thread.stack().owner.get());
    target.phase.set(Phase::Current);
    reserve::change_over(thread.stack(), target);
    thread.set_stack(target);
    // SAFETY: its frames have been left as they were, but for their roots.
    unsafe { target.departure.get().anchor.resume([value, 0]) }
}
