//! Root enumeration: all that a collector needs to know about stacks and globals.

pub mod deopt;
mod images;
mod stack_map;
mod unwind;

use images::Images;
use stack_map::Slot;
pub use stack_map::StackMapError;

use crate::error::Fatal;

/// A collector's answer for one root: given an object's address, where the object is now.
///
/// It is never asked about null or about a derived pointer. It may be asked twice about one
/// address, and about addresses outside its heap, which it must return unchanged.
pub type Forward<'a> = &'a mut dyn FnMut(usize) -> usize;

/// Who asked for the collection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// A safepoint, so that a stack without any managed frame proves that the maps are lost.
    Managed,
    /// Possibly native code.
    Any,
}

/// The roots of the program.
#[derive(Default)]
pub struct Roots {
    images: Images,
    /// The new contents of one frame's slots.
    writes: Vec<(usize, usize)>,
}

impl Roots {
    /// Gives `take` each deopt value of the managed frame that has `depth` others inside it, with
    /// its index. Returns none if the stack has no such frame.
    pub fn read_frame(
        &mut self,
        depth: usize,
        take: &mut dyn FnMut(usize, deopt::Value),
    ) -> Result<Option<deopt::Summary>, Fatal> {
        self.images.refresh()?;
        let (mut passed, mut summary) = (0, None);
        unwind::walk_stack(&mut |frame| {
            let Some((id, values)) = self.images.stack_maps().deopt_at(frame.return_address())
            else {
                return;
            };
            if passed == depth {
                summary = Some(deopt::Summary { id, count: values.len() });
                for (index, &location) in values.iter().enumerate() {
                    take(index, deopt::Value::read(frame, location));
                }
            }
            passed += 1;
        })?;
        Ok(summary)
    }

    /// Passes every root through `forward` and stores the answer. A derived pointer moves as far as
    /// its base does.
    ///
    /// # Safety
    ///
    /// Every managed frame must belong to the calling thread and be stopped at a statepoint.
    pub unsafe fn update(&mut self, caller: Caller, forward: Forward) -> Result<(), Fatal> {
        self.images.refresh()?;
        let mut forward = |object| if object == 0 { 0 } else { forward(object) };

        for slot in self.images.global_roots() {
            let slot = slot as *mut usize;
            // SAFETY: the section of global roots is a writable array of references.
            unsafe { *slot = forward(*slot) };
        }

        let mut found_managed_frame = false;
        unwind::walk_stack(&mut |frame| {
            let Some(pairs) = self.images.stack_maps().roots_at(frame.return_address()) else {
                return;
            };
            found_managed_frame = true;
            let read = |slot: Slot| {
                let address = frame.address_of(slot);
                // SAFETY: the stack map says that this live frame has a reference there.
                (address, unsafe { *(address as *const usize) })
            };
            // Pairs share slots, so all old values are read before any new one is written.
            for pair in pairs {
                let (base_slot, base) = read(pair.base);
                let (derived_slot, derived) = read(pair.derived);
                let moved = forward(base);
                let offset = derived.wrapping_sub(base);
                self.writes.push((base_slot, moved));
                self.writes.push((derived_slot, moved.wrapping_add(offset)));
            }
            for (slot, value) in self.writes.drain(..) {
                // SAFETY: the slot has just been read, and its frame expects it to change.
                unsafe { *(slot as *mut usize) = value };
            }
        })?;

        if caller == Caller::Managed && !found_managed_frame {
            return Err(Fatal::NoStackMaps);
        }
        Ok(())
    }
}
