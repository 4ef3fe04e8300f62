//! The bundled collectors, as data, and which of them a module is built for.

use gc_mlir_dialects::ir::Op;

use super::{
    Provider, Remembers, attr,
    runtime::{self, Inlined},
    target,
};
use crate::diagnostic::{Diagnostic, Outcome};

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
    /// MMTk's Concurrent Immix, which marks while the program runs. Code for it has write barriers.
    MmtkConcurrent = 3,
}

/// What a collector adds to the strategy of each function that is built for it.
struct Needs {
    name: &'static str,
    /// A symbol of the library that it lives in, unless that is the runtime's own.
    library: Option<&'static str>,
    /// Its [`Hook::Remember`].
    remember: Option<&'static Inlined>,
    remembers: Remembers,
    fast_paths: &'static [Inlined; 2],
}

const REMEMBER: Inlined = Inlined {
    source: include_str!("runtime/mmtk.mlir"),
    slow_path: "gc_mlir_remember_slow",
    tests: 2,
};

impl Collector {
    /// Every collector.
    pub const ALL: &[Self] = &[Self::Semispace, Self::Mmtk, Self::MmtkConcurrent];

    fn needs(self) -> Needs {
        let semispace = Needs {
            name: "semispace",
            library: None,
            remember: None,
            remembers: Remembers::NewReferences,
            fast_paths: &runtime::UPWARDS,
        };
        let mmtk = Needs {
            name: "mmtk",
            library: Some("gc_mlir_mmtk"),
            remember: Some(&REMEMBER),
            fast_paths: &runtime::DOWNWARDS,
            ..semispace
        };
        match self {
            Self::Semispace => semispace,
            Self::Mmtk => mmtk,
            Self::MmtkConcurrent => Needs {
                name: "mmtk-concurrent",
                library: Some("gc_mlir_mmtk_concurrent"),
                remembers: Remembers::OldReferences,
                ..mmtk
            },
        }
    }

    /// The symbol that makes a linker take it, from a static library of that name. There is none if it
    /// lies in the runtime's own.
    pub fn library(self) -> Option<&'static str> {
        self.needs().library
    }

    pub(super) fn fast_paths(self) -> &'static [Inlined; 2] {
        self.needs().fast_paths
    }

    pub(super) fn remembers(self) -> Remembers {
        self.needs().remembers
    }

    /// Its name in an option.
    pub fn name(self) -> &'static str {
        self.needs().name
    }

    pub(super) fn remember(self) -> Option<Provider<'static>> {
        self.needs().remember.map(Provider::Bundled)
    }

    /// The one of this name, or else all the names.
    pub(crate) fn named(name: &str) -> Result<Self, Vec<&'static str>> {
        let found = Self::ALL.iter().copied().find(|collector| collector.name() == name);
        found.ok_or_else(|| Self::ALL.iter().map(|collector| collector.name()).collect())
    }

    /// The one that `module` names.
    pub(crate) fn of(module: Op<'_>) -> Outcome<'_, Option<Self>> {
        let name = module.attribute(attr::COLLECTOR).map(|name| name.as_str().unwrap_or_default());
        let refuse = |names: Vec<&str>| {
            let message = format!("unknown collector \"{}\"", name.unwrap_or_default());
            Diagnostic::error(
                module.location(),
                message,
                format!("name \"{}\"", names.join("\" or \"")),
            )
        };
        name.map(Self::named).transpose().map_err(refuse)
    }

    /// The assembly for an object's entry in [`MARK_SECTION`].
    pub(crate) fn mark(self) -> String {
        target::retained_entry(MARK_SECTION, [MARK_VERSION, self as u32], self.needs().library)
    }
}

/// What each entry of a [`MARK_SECTION`] names; none for one of a newer release.
pub fn marks_in(section: &[u8]) -> impl Iterator<Item = Option<Collector>> {
    section.chunks(MARK_SIZE).map(|mark| {
        let head = |collector: Collector| [MARK_VERSION, collector as u32].map(u32::to_le_bytes);
        Collector::ALL.iter().copied().find(|&it| mark.starts_with(head(it).as_flattened()))
    })
}
