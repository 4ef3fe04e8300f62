//! Stack maps: where each statepoint's frame holds references. The compiler, the runtime and
//! `gc-mlir maps` share this crate, and `docs/roots.md` describes the formats.
//!
//! [`llvm`] reads what the back end writes, with the [`regions`] that ride in its deopt values, as
//! [`Record`]s. A [`Table`] holds records in the compact form, and [`StackMaps`] finds one by its
//! return address. [`sections`] says how a loaded image leads to them.

mod encoding;
mod index;
pub mod llvm;
mod record;
pub mod regions;
pub mod sections;
mod table;

pub use encoding::{Entry, Frame};
pub use index::{Format, StackMaps};
pub use record::{DEFAULT_ID, Location, Pair, Record, Region, Register, Slot};
pub use table::Table;

/// Why a section of stack maps cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A newer compiler wrote it.
    #[error("they have version {found}, but this release reads version {known}")]
    Version {
        /// The version in the section.
        found: u8,
        /// The latest that can be read.
        known: u8,
    },
    /// It is not what a compiler wrote.
    #[error("they are cut short or corrupt")]
    Corrupt,
    /// The statepoint with this return address has a root in a register.
    #[error("the statepoint at {0:#x} has a root that is not in a stack slot")]
    UnsupportedRoot(usize),
    /// The linker has kept the maps of several copies of a function, and they differ about the
    /// statepoint with this return address.
    #[error(
        "two of them differ about the statepoint at {0:#x}; compile all copies of its function alike"
    )]
    Conflict(usize),
}

type Result<T> = std::result::Result<T, Error>;

const WORD: usize = 8;
