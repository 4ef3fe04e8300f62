//! What the commands in `tools/` need from the library. It is not a stable interface.

use std::sync::Once;

use gc_mlir_dialects::{driver, pass::Pass};

pub use crate::{
    emit::llvm_ir,
    expand::collector::{MARK_SECTION, marks_in},
    explain::{Account, Definition, LaterUse, explain},
    pipeline::{PIPELINE, run_with as run_pipeline_with},
    read::{Format, read},
    tokens::check as check_tokens,
};
use crate::{lower, optimise, place, predicates, prepare, rewrite, simplify, verify};

/// Every pass, in the order in which a program goes through them.
pub static PASSES: &[&Pass] = &[
    &prepare::PASS,
    &optimise::PASS,
    &place::PASS,
    &rewrite::PASS,
    &predicates::PASS,
    &simplify::PASS,
    &predicates::STRIP_PASS,
    &verify::PASS,
    &lower::PASS,
];

/// Registers the gc passes and their pipeline alone, for a host that has registered upstream's.
pub fn register_own_passes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // The host has them already if it is `gc-mlir-opt`, and this is the plug-in.
        if !driver::is_registered_pass(PIPELINE.name) {
            PASSES.iter().for_each(|pass| pass.register());
            PIPELINE.register();
            driver::register_upstream_expansion();
        }
    });
}
