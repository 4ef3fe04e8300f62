//! What the runtime and its collectors share: how objects lie in memory, and how the runtime talks
//! to a collector that is a library of its own.

#![no_std]
#![allow(unsafe_code)]

pub mod contract;
mod object;
mod tagging;

pub use object::{Layout, Object, WORD, prefetch};
pub use tagging::Tagging;
