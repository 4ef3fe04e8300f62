//! How this program tags its words.

use std::sync::Mutex;

use gc_mlir_heap::Tagging;

use super::{error::Fatal, sync::lock};

static TAGGING: Mutex<Tagging> = Mutex::new(Tagging::LOW_BIT);

pub fn get() -> Tagging {
    *lock(&TAGGING)
}

/// Every way agrees with the low bit, so a library may bring its own at any time.
pub fn choose(new: Tagging) -> Result<(), Fatal> {
    match std::mem::replace(&mut *lock(&TAGGING), new) {
        old if old == new || old == Tagging::LOW_BIT => Ok(()),
        old => Err(Fatal::TwoTaggings([old, new])),
    }
}
