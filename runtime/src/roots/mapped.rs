//! The roots that compiled code describes: its globals, and the slots of its frames.

use gc_mlir_maps::Entry;

use super::forward::Forward;
use crate::{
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
    for slot in walker.program.global_roots() {
        // SAFETY: it is an aligned word of a loaded image. One that holds an object has been
        // written, though a constant of the executable may share its name with a library's root.
        unsafe {
            let moved = forward(*slot);
            if moved != *slot {
                *slot = moved;
            }
        }
    }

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
