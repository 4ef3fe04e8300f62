//! Finds where an exception lands, by steps that are kept for each return address.

use std::sync::{LazyLock, Mutex};

use hashbrown::HashMap;

use super::unwind::{Handling, Step};
use crate::{
    support::lock,
    target::{
        anchor::Anchor,
        frame::Frame,
        image::{self, Generation},
    },
};

/// A landing pad, with the registers that it expects.
pub struct Landing {
    pub anchor: Anchor,
    pub selector: usize,
}

/// The steps, and the files that were loaded when they were read.
static STEPS: LazyLock<Mutex<(HashMap<usize, Step>, Generation)>> = LazyLock::new(Mutex::default);

/// Forgets all steps, since code is about to go.
pub fn forget() {
    lock(&STEPS).0.clear();
}

/// The first pad outside `anchor`. There is none if the stack ends first, or has a frame that only
/// the system's unwinder knows. If it `must_be_caught`, the same goes for the way on to a pad that
/// catches.
///
/// # Safety
///
/// The anchor's frame must be live.
pub unsafe fn find(anchor: &Anchor, must_be_caught: bool) -> Option<Landing> {
    let generation = image::generation();
    let (steps, known) = &mut *lock(&STEPS);
    if std::mem::replace(known, generation) != generation {
        steps.clear();
    }
    let (mut frame, mut first) = (Frame::at(anchor), None);
    while let address @ 1.. = frame.return_address() {
        let step = match steps.entry(address) {
            hashbrown::hash_map::Entry::Occupied(known) => known.into_mut(),
            hashbrown::hash_map::Entry::Vacant(vacant) => vacant.insert(Step::find(address)?),
        };
        match step.handling {
            Handling::Foreign => return None,
            Handling::Ours { pad, arguments } if pad.cleans_up || pad.selector != 0 => {
                let anchor = frame.anchor_at(step.function + pad.offset, arguments);
                first.get_or_insert(Landing { anchor, selector: pad.selector });
                if pad.selector != 0 || !must_be_caught {
                    return first;
                }
            }
            _ => {}
        }
        // SAFETY: the callers of a live frame are live, and the step is for this address.
        unsafe { step.take(&mut frame) };
    }
    None
}
