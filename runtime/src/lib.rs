//! The runtime that programs built by gc-mlir link with. `include/gc_mlir.h` is its interface.
//!
//! Each module is a layer, and imports only from those below it. `tests/architecture` checks that.
//!
//! | Module | Job |
//! |---|---|
//! | `entry` | The C functions |
//! | `inspect` | Makes stack traces, counts objects, and finds the code that is no longer used |
//! | `collector` | Moves objects, and knows nothing about stacks |
//! | `weak` | Settles weak fields, ephemerons, finalizers and hashes |
//! | `exceptions` | Throws and catches |
//! | `roots` | Finds every reference that the program holds, and knows nothing about objects |
//! | `threads` | Knows the attached threads and the fibers, and stops them |
//! | `stack` | Walks a stack |
//! | `maps` | Knows the loaded code, with its stack maps and its global roots |
//! | `target` | All that is particular to x86-64 and ELF |
//! | `support` | Settings, statistics and fatal errors |

#![allow(unsafe_code)]

mod collector;
mod entry;
mod exceptions;
mod inspect;
mod maps;
mod roots;
mod stack;
mod support;
mod target;
mod threads;
mod weak;
