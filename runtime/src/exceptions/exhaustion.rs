//! The objects that a program wants thrown when the heap or a stack runs out.

use std::{ffi::c_void, sync::Mutex};

use gc_mlir_heap::contract::Strength;

use super::thrown::throw;
use crate::{
    roots::handles::Handle,
    support::{error::Fatal, lock},
    target::{anchor::Anchor, stubs::anchor_caller},
};

/// For the heap, and for a stack. A handle may hold null.
static OBJECTS: Mutex<Option<[Handle; 2]>> = Mutex::new(None);

/// The calling thread must be running.
pub fn choose(objects: [usize; 2]) {
    let fresh = || [(); 2].map(|()| Handle::new(0, Strength::Strong));
    let handles = *lock(&OBJECTS).get_or_insert_with(fresh);
    handles.into_iter().zip(objects).for_each(|(handle, object)| handle.set(object));
}

/// Throws the object for `reason` out of its caller's call, or ends the program if there is none.
#[unsafe(naked)]
pub extern "C" fn raise(reason: Box<Fatal>) -> ! {
    unsafe extern "C" fn anchored(reason: *mut c_void, _: usize, anchor: &Anchor) {
        // SAFETY: it is the box that `raise` was given.
        let reason = *unsafe { Box::from_raw(reason.cast::<Fatal>()) };
        let handles = *lock(&OBJECTS);
        match handles.map_or(0, |it| it[usize::from(matches!(reason, Fatal::StackFull))].get()) {
            0 => reason.exit(),
            // SAFETY: the anchor is that of the caller of `raise`.
            object => unsafe { throw(object, reason, anchor) },
        }
    }
    anchor_caller!(anchored)
}
