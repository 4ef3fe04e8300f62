//! The roots that compiled code describes: its globals, and the slots of its frames.

use gc_mlir_maps::Entry;

use super::forward::Forward;
use crate::{
    roots::thread_locals,
    stack::Walker,
    support::error::Fatal,
    target::frame::Frame,
    threads::{Caller, Thread},
};

/// Passes every global root, and every root on the threads' stacks, through `forward` and
/// stores the answer. A derived pointer moves as far as its base does.
///
/// # Safety
///
/// `threads` must be stopped, and no other may use a global root.
pub unsafe fn update(
    walker: &mut Walker,
    threads: &[Thread],
    forward: Forward,
) -> Result<(), Fatal> {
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

    for (anchor, caller) in threads.iter().map(|thread| thread.stack()) {
        let mut found_managed_frame = false;
        let visit = |frame: &Frame, entry: Entry| {
            found_managed_frame = true;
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
        if caller == Caller::Managed && !found_managed_frame {
            return Err(Fatal::NoStackMaps);
        }
        loss.map_or(Ok(()), Err)?;
    }
    Ok(())
}

/// Gives `visit` the objects that the frames of a thread have pinned, and whether each must stay.
///
/// # Safety
///
/// The thread must be stopped.
pub unsafe fn for_each_pin(
    walker: &mut Walker,
    thread: Thread,
    mut visit: impl FnMut(usize, bool),
) -> Result<(), Fatal> {
    // Few stacks have any, and the others are not walked twice.
    if !thread.may_have_pins().take() {
        return Ok(());
    }
    let visit = |frame: &Frame, entry: Entry| {
        entry.visit_pins(frame, |slot, must_stay| {
            thread.may_have_pins().set(true);
            // SAFETY: the stack map says that this live frame has a reference there.
            visit(unsafe { *(slot as *const usize) }, must_stay);
        })
    };
    // SAFETY: a stopped thread cannot return from the frame of its anchor.
    unsafe { walker.walk(&thread.stack().0, visit) }.map(drop)
}
