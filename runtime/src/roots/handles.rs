//! Roots that native code holds.

use std::{
    ptr::NonNull,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use gc_mlir_heap::contract::Strength;

use super::forward::Forward;
use crate::support::lock;

struct Entry {
    object: AtomicUsize,
    strength: Strength,
    /// Where it is in its list. Only the holder of that list's lock uses this.
    position: AtomicUsize,
}

/// `gc_mlir_handle *` in the C header. It is good until it is released.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Handle(NonNull<Entry>);

// SAFETY: all that can change in an entry is atomic.
unsafe impl Send for Handle {}

/// The handles of each strength.
static LISTS: [Mutex<Vec<Handle>>; 3] = [const { Mutex::new(Vec::new()) }; 3];

impl Handle {
    /// The calling thread must be running, or `object` may be stale by the time that it is listed.
    pub fn new(object: usize, strength: Strength) -> Self {
        let mut list = lock(&LISTS[strength as usize]);
        let entry = Entry { object: object.into(), strength, position: list.len().into() };
        let handle = Self(NonNull::from(Box::leak(Box::new(entry))));
        list.push(handle);
        handle
    }

    fn entry(&self) -> &Entry {
        // SAFETY: only `release` frees it, and its caller promises that no copy is used afterwards.
        unsafe { self.0.as_ref() }
    }

    pub fn is_pinned(self) -> bool {
        self.entry().strength == Strength::Pinned
    }

    pub fn get(self) -> usize {
        self.entry().object.load(Ordering::Acquire)
    }

    pub fn set(self, object: usize) {
        self.entry().object.store(object, Ordering::Release);
    }

    /// Frees the handle, and returns what it held.
    ///
    /// # Safety
    ///
    /// No copy of it may be used afterwards.
    pub unsafe fn release(self) -> usize {
        let mut list = lock(&LISTS[self.entry().strength as usize]);
        let position = self.entry().position.load(Ordering::Relaxed);
        list.swap_remove(position);
        if let Some(moved) = list.get(position) {
            moved.entry().position.store(position, Ordering::Relaxed);
        }
        // SAFETY: `new` leaked this box, and the list no longer has it.
        unsafe { Box::from_raw(self.0.as_ptr()) }.object.into_inner()
    }
}

/// Passes each handle of one strength through `forward`.
///
/// # Safety
///
/// No thread may be running, or it could be left with a stale address.
pub unsafe fn update(strength: Strength, forward: Forward) {
    for handle in lock(&LISTS[strength as usize]).iter() {
        handle.set(forward(handle.get()));
    }
}
