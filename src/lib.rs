//! Precise, moving garbage collection for languages built on MLIR.
//!
//! A front end writes references as ordinary SSA values. These passes take it from there:
//!
//! | Pass | Folder | What it does |
//! |---|---|---|
//! | `gc-optimise` | `optimise` | Inlines, and removes allocations and accesses |
//! | `gc-place-safepoints` | `place` | Decides where a thread may stop |
//! | `gc-rewrite` | `expand`, `rewrite` | Makes every relocation explicit |
//! | `gc-predicate-info`, `gc-strip-copies` | `predicates` | Give values new names where a branch says more about them, and take those away |
//! | `gc-simplify` | `simplify` | Applies declarative rules |
//! | `gc-verify` | `verify` | Checks the result, independently |
//! | `gc-lower` | `lower` | Turns everything into the LLVM dialect |
//!
//! [`run_pipeline`] runs them all. [`dialect`] builds ops, and [`Strategy`] describes a collector.
//!
//! ```
//! use melior::{Context, dialect::DialectRegistry, ir::Module};
//!
//! let registry = DialectRegistry::new();
//! gc_mlir::register_dialect(&registry);
//! let context = Context::new_with_registry(&registry, true);
//!
//! let source = "
//!     func.func private @work()
//!     func.func @keep(%object: !gc.ref) -> !gc.ref {
//!       call @work() : () -> ()
//!       return %object : !gc.ref
//!     }";
//! let mut module = Module::parse(&context, source).unwrap();
//! let lowered = gc_mlir::run_pipeline(&mut module, &gc_mlir::Options::default())?;
//! assert!(lowered.module().as_operation().to_string().contains("gc.statepoint"));
//! assert!(lowered.emit_object()?.starts_with(b"\x7fELF"));
//! # Ok::<(), gc_mlir::Error>(())
//! ```
//!
//! Errors in a module go to the diagnostic handlers of its context, as those of MLIR's passes do.

// Each floor imports only those below it. The design page has the whole picture.
mod api;
mod explain;
mod pipeline;

mod emit;
mod expand;
mod link;
mod lower;
mod optimise;
mod place;
mod predicates;
mod read;
mod reveal;
mod rewrite;
mod simplify;
mod verify;

mod analysis;
mod edit;

mod model;

mod diagnostic;
mod graph;

#[doc(hidden)]
pub mod commands;

pub use api::{Strategy, dialect};
/// The version of melior whose types this crate takes.
pub use melior;
use melior::dialect::DialectRegistry;
pub use model::{Collector, RootForm};
pub use pipeline::{Error, Lowered, Options, run_pipeline};

/// Adds the `gc` dialect to `registry`, with what the passes need from upstream's dialects.
pub fn register_dialect(registry: &DialectRegistry) {
    gc_mlir_dialects::gc::register(registry);
}

/// Makes the gc passes, and the upstream passes that they run, known to pass pipelines. It may be
/// called more than once.
pub fn register_passes() {
    pipeline::register_all_passes();
}
