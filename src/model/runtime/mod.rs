//! The bundled runtime, as compiled code sees it. `runtime/include/gc_mlir.h` is the other side.

use gc_mlir_dialects::ir::Op;

use crate::model::{Meaning, is_private};

/// Code of the runtime that is inlined.
#[derive(Debug, PartialEq, Eq)]
pub struct Inlined {
    /// A module with a function that is named after the hook, and what that refers to.
    pub source: &'static str,
    /// The one function that it calls.
    pub slow_path: &'static str,
    /// How many branches lead from its start to that call.
    pub tests: usize,
}

/// The poll and the allocation.
pub const HOOKS: &str = include_str!("hooks.mlir");
pub const POLL: Inlined = Inlined { source: HOOKS, slow_path: "gc_mlir_poll_slow", tests: 1 };
pub const ALLOCATE: Inlined =
    Inlined { source: HOOKS, slow_path: "gc_mlir_allocate_slow", tests: 1 };
pub const DETACH: &str = "gc_mlir_detach";
/// The functions of the C interface during which objects may move.
pub const COLLECTING: [&str; 4] =
    ["gc_mlir_allocate", "gc_mlir_call_native", "gc_mlir_collect", "gc_mlir_join"];
/// Declares the functions that lowered code may call.
pub const CALLS: &str = include_str!("calls.mlir");
/// Lets a landing pad that gives a token have the exception too.
pub const PERSONALITY: &str = include_str!("personality.mlir");

/// The constant that a layout with this descriptor becomes.
pub fn descriptor(words: &[u32]) -> String {
    let count = words.len();
    format!(
        "llvm.mlir.global internal constant @layout(dense<{words:?}> : tensor<{count}xi32>)
           {{alignment = 8}} : !llvm.array<{count} x i32>"
    )
}

/// The variable that a `gc.global` becomes. The runtime finds all of them by their section.
pub fn root(global: Op) -> String {
    let linkage = if is_private(global) { "internal" } else { "external" };
    let place = r#"{alignment = 8, section = "gc_mlir_roots"}"#;
    match global.has("external") {
        true => "llvm.mlir.global external @root() : !llvm.ptr<1>".to_owned(),
        false => format!("llvm.mlir.global {linkage} @root(#llvm.zero) {place} : !llvm.ptr<1>"),
    }
}
