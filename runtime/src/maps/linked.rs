//! Which collector the program has, and its code must be built for.

use crate::target::symbols;

/// A collector that code can be built for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Semispace,
    Mmtk,
}

impl Kind {
    /// What `--collector` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Semispace => "semispace",
            Self::Mmtk => "mmtk",
        }
    }
}

/// The collector of this program.
pub fn linked() -> Kind {
    symbols::mmtk().map_or(Kind::Semispace, |_| Kind::Mmtk)
}
