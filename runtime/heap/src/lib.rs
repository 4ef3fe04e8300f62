//! What the runtime and its collectors share: how objects lie in memory, and how the runtime talks
//! to a collector that is a library of its own.

#![no_std]
#![allow(unsafe_code)]

pub mod contract;
mod object;

pub use object::{Layout, Object, WORD, may_be_object};
