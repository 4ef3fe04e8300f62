//! What the system's unwinder and a personality tell each other.

use std::ffi::c_int;

// What the unwinder is doing.
pub const SEARCHING: c_int = 1;
pub const CLEANING_UP: c_int = 2;
pub const FORCED: c_int = 8;
// The answers.
pub const FAILED: c_int = 3;
pub const HANDLER_FOUND: c_int = 6;
pub const INSTALL_CONTEXT: c_int = 7;
pub const CONTINUE: c_int = 8;

/// Where a landing pad finds its exception and its selector.
pub const PAD_REGISTERS: [u16; 2] = [0, 1];
