//! The bundled collectors, and which of them a module is built for.

use std::str::FromStr;

use gc_mlir_dialects::ir::Op;

use crate::{
    Error,
    diagnostic::{Diagnostic, Outcome},
};

/// The attribute of a module that names its collector.
pub const COLLECTOR: &str = "gc.collector";
/// The section in which each object says what it was built for. An entry is this version and the
/// collector's number, 32 bits each, and a word that makes the linker take that collector.
pub const MARK_SECTION: &str = "gc_mlir_collector";
const MARK_VERSION: u32 = 1;
const MARK_SIZE: usize = 16;

/// A collector that comes with gc-mlir.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collector {
    /// Copies all that is live at each collection.
    #[default]
    Semispace = 1,
    /// MMTk's Sticky Immix, which is generational. Code for it has write barriers.
    Mmtk = 2,
}

impl Collector {
    /// Every collector.
    pub const ALL: &[Self] = &[Self::Semispace, Self::Mmtk];

    /// Its name in an option.
    pub fn name(self) -> &'static str {
        match self {
            Self::Semispace => "semispace",
            Self::Mmtk => "mmtk",
        }
    }

    /// The one that `module` names.
    pub(crate) fn of(module: Op<'_>) -> Outcome<'_, Option<Self>> {
        let Some(name) = module.attribute(COLLECTOR) else {
            return Ok(None);
        };
        let name = name.as_str().unwrap_or_default();
        name.parse().map(Some).map_err(|_| {
            let help = "name \"semispace\" or \"mmtk\"";
            Diagnostic::error(module.location(), format!("unknown collector \"{name}\""), help)
        })
    }

    /// The assembly for an object's entry in [`MARK_SECTION`].
    pub(crate) fn mark(self) -> String {
        let library = if self == Self::Mmtk { "gc_mlir_mmtk" } else { "0" };
        format!(
            ".pushsection {MARK_SECTION},\"awR\",@progbits; .p2align 3; .long {MARK_VERSION}, {}; \
             .quad {library}; .popsection",
            self as u32
        )
    }
}

/// What each entry of a [`MARK_SECTION`] names; none for one of a newer release.
pub fn marks_in(section: &[u8]) -> impl Iterator<Item = Option<Collector>> {
    section.chunks(MARK_SIZE).map(|mark| {
        let head = |collector: Collector| [MARK_VERSION, collector as u32].map(u32::to_le_bytes);
        Collector::ALL.iter().copied().find(|&it| mark.starts_with(head(it).as_flattened()))
    })
}

impl FromStr for Collector {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|collector| collector.name() == name);
        found.copied().ok_or_else(|| {
            let names = Vec::from_iter(Self::ALL.iter().map(|collector| collector.name()));
            Error::Options(format!("unknown collector \"{name}\": use {}", names.join(" or ")))
        })
    }
}
