//! Which collector the program has, and its code must be built for.

use gc_mlir_heap::contract;

use crate::target::symbols::collector_if_linked;

/// A collector that code can be built for, by its number in a mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Semispace = 1,
    Mmtk = 2,
    MmtkConcurrent = 3,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Semispace, Self::Mmtk, Self::MmtkConcurrent];

    /// What `--collector` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Semispace => "semispace",
            Self::Mmtk => "mmtk",
            Self::MmtkConcurrent => "mmtk-concurrent",
        }
    }

    /// Its library, if it has one and the linker has been given that.
    pub fn library(self) -> Option<&'static contract::Collector> {
        match self {
            Self::Semispace => None,
            Self::Mmtk => collector_if_linked!("gc_mlir_mmtk"),
            Self::MmtkConcurrent => collector_if_linked!("gc_mlir_mmtk_concurrent"),
        }
    }
}

/// The collector of this program.
pub fn linked() -> Kind {
    Kind::ALL.into_iter().find(|kind| kind.library().is_some()).unwrap_or(Kind::Semispace)
}
