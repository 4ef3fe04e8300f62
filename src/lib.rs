//! Precise, moving garbage collection for languages built on MLIR.
//!
//! A front end writes references as ordinary SSA values. These passes take it from there:
//!
//! | Pass | Folder | What it does |
//! |---|---|---|
//! | `gc-place-safepoints` | `place` | Decides where a thread may stop |
//! | `gc-rewrite` | `expand`, `rewrite` | Makes every relocation explicit |
//! | `gc-predicate-info`, `gc-strip-copies` | `predicates` | Give values new names where a branch says more about them, and take those away |
//! | `gc-simplify` | `simplify` | Applies declarative rules |
//! | `gc-verify` | `verify` | Checks the result, independently |
//! | `gc-lower` | `lower` | Turns everything into the LLVM dialect |
//!
//! ```
//! use melior::{Context, dialect::DialectRegistry, ir::Module, pass::PassManager, utility};
//!
//! let registry = DialectRegistry::new();
//! utility::register_all_dialects(&registry);
//! gc_mlir::register_dialect(&registry);
//! gc_mlir::register_passes();
//! let context = Context::new_with_registry(&registry, true);
//!
//! let source = "
//!     func.func private @work()
//!     func.func @keep(%object: !gc.ref) -> !gc.ref {
//!       call @work() : () -> ()
//!       return %object : !gc.ref
//!     }";
//! let mut module = Module::parse(&context, source).unwrap();
//! let passes = PassManager::new(&context);
//! let pipeline = "builtin.module(gc-place-safepoints,gc-rewrite)";
//! utility::parse_pass_pipeline(passes.as_operation_pass_manager(), pipeline).unwrap();
//! passes.run(&mut module).unwrap();
//! assert!(module.as_operation().to_string().contains("gc.relocate"));
//! ```

mod analysis;
mod diagnostic;
mod emit;
mod expand;
mod ir;
mod lower;
mod pipeline;
mod place;
mod predicates;
mod prepare;
mod program;
mod read;
mod rewrite;
mod simplify;
mod tokens;
mod verify;

#[doc(hidden)]
pub mod commands;

use melior::dialect::DialectRegistry;
pub use pipeline::{Collector, Error, Lowered, Options, run_pipeline};

/// Adds the `gc` dialect to `registry`.
pub fn register_dialect(registry: &DialectRegistry) {
    gc_mlir_dialects::gc::register(registry);
}

/// Makes the gc passes, and the upstream passes that they run, known to pass pipelines. It may be
/// called more than once.
pub fn register_passes() {
    melior::utility::register_all_passes();
    commands::register_own_passes();
}
