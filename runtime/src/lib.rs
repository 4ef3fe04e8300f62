//! The runtime that programs built by gc-mlir link with. `include/gc_mlir.h` is its interface.
//!
//! | Module | Job |
//! |---|---|
//! | `threads` | Knows the attached threads, and stops them |
//! | `roots` | Finds every reference that the program holds, and knows nothing about objects |
//! | `pause` | What a collector sees of those two |
//! | `collector` | Moves objects, and knows nothing about stacks |
//! | `exceptions` | Throws and catches objects |
//! | `entry` | The C functions |

#![allow(unsafe_code)]

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("the gc-mlir runtime supports x86-64 Linux only");

mod collector;
mod entry;
mod error;
mod exceptions;
mod pause;
mod roots;
mod settings;
mod statistics;
mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic aborts the program, so no lock is ever poisoned.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
