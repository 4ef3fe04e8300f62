//! Takes locks.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic aborts the program, so no lock is ever poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
