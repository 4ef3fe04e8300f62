//! The roots that compiled code describes: its globals, and the slots of its frames.

use std::sync::Arc;

use gc_mlir_maps::Entry;

use super::forward::Forward;
use crate::{
    roots::thread_locals,
    stack::Walker,
    support::error::Fatal,
    target::frame::Frame,
    threads::{Caller, Stack},
};

/// Passes every global root, and every root on the stacks, through `forward` and stores the answer.
/// A derived pointer moves as far as its base does. Returns the number of managed frames.
///
/// # Safety
///
/// No thread may be running.
pub unsafe fn update(
    walker: &mut Walker,
    stacks: &[Arc<Stack>],
    forward: Forward,
) -> Result<usize, Fatal> {
    let mut update = |slot: *mut usize| {
        // SAFETY: it is an aligned word of a variable. One that holds an object has been written,
        // though a constant of the executable may share its name with a library's root.
        unsafe {
            let moved = forward(*slot);
            if moved != *slot {
                *slot = moved;
            }
        }
    };
    walker.program.global_roots().for_each(&mut update);
    thread_locals::for_each(update);
    // SAFETY: the caller vouches for the threads.
    unsafe { update_frames(walker, stacks, forward) }
}

/// The same for the stacks alone.
///
/// # Safety
///
/// No thread may be running.
pub unsafe fn update_frames(
    walker: &mut Walker,
    stacks: &[Arc<Stack>],
    forward: Forward,
) -> Result<usize, Fatal> {
    let mut frames = 0;
    for (anchor, caller) in stacks.iter().map(|stack| stack.top()) {
        let before = frames;
        let visit = |frame: &Frame, entry: Entry| {
            frames += 1;
            // Derived pointers come first, while their bases still hold the old addresses.
            entry.visit_roots(frame, |base_slot, derived_slot| {
                let [base, derived] = [base_slot, derived_slot].map(|slot| slot as *mut usize);
                // SAFETY: the stack map says that this live frame has references there, and
                // expects them to change.
                unsafe { *derived = forward(*base).wrapping_add((*derived).wrapping_sub(*base)) };
            })
        };
        // SAFETY: a stopped thread cannot return from the frame of its anchor.
        let loss = unsafe { walker.walk(&anchor, visit) }?;
        if caller == Caller::Managed && frames == before {
            return Err(Fatal::NoStackMaps);
        }
        loss.map_or(Ok(()), Err)?;
    }
    Ok(frames)
}

/// Gives `visit` the objects that the frames of a stack have pinned, and whether each must stay.
///
/// # Safety
///
/// No thread may be running on it.
pub unsafe fn for_each_pin(
    walker: &mut Walker,
    stack: &Stack,
    mut visit: impl FnMut(usize, bool),
) -> Result<(), Fatal> {
    // Few stacks have any, and the others are not walked twice.
    if !stack.may_have_pins.take() {
        return Ok(());
    }
    let visit = |frame: &Frame, entry: Entry| {
        entry.visit_pins(frame, |slot, must_stay| {
            stack.may_have_pins.set(true);
            // SAFETY: the stack map says that this live frame has a reference there.
            visit(unsafe { *(slot as *const usize) }, must_stay);
        })
    };
    // SAFETY: a stopped thread cannot return from the frame of its anchor.
    unsafe { walker.walk(&stack.top().0, visit) }.map(drop)
}
