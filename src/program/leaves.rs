//! Leaves: functions during which nothing moves, so that calls of them need no statepoint.

use gc_mlir_dialects::{
    ir::{Attribute, Op},
    llvm,
};

use super::directives;

/// LLVM's spelling of `gc.leaf`, in a function's `passthrough` list.
pub const LLVM_LEAF: &str = "gc-leaf-function";

/// Marks a function that placement has found to be a leaf.
pub const INFERRED_LEAF: &str = "gc.inferred_leaf";

/// The attributes that do not hold for a function or a call that collects.
pub const COLLECTION_BREAKS: [&str; 3] = ["memory", "nofree", "nosync"];

/// Library functions that may run the program's own code: comparators, exit and fork handlers,
/// destructors. C++'s operator new, which calls a handler, is matched by its prefix.
const CALLING_BACK: [&str; 8] =
    ["__cxa_throw", "_ZSt9terminatev", "abort", "bsearch", "exit", "fork", "qsort", "quick_exit"];

/// Intrinsics that call into a runtime, and so may collect.
const COLLECTING_INTRINSICS: [&str; 4] = [
    "llvm.experimental.deoptimize",
    "llvm.experimental.gc.statepoint",
    "llvm.memcpy.element.unordered.atomic",
    "llvm.memmove.element.unordered.atomic",
];

/// Whether the user has declared a function or a call a leaf, in either spelling.
pub fn is_declared_leaf(op: Op) -> bool {
    op.attribute("gc.leaf").is_some()
        || directives::entries(op).any(|entry| passthrough_key(entry) == Some(LLVM_LEAF))
}

pub fn is_inferred_leaf(function: Op) -> bool {
    function.attribute(INFERRED_LEAF).is_some()
}

/// Whether `op` is an `llvm.call_intrinsic` that may collect.
pub fn calls_collecting_intrinsic(op: Op) -> bool {
    op.is("llvm.call_intrinsic")
        && op.inherent("intrin").and_then(Attribute::as_str).is_some_and(is_collecting_intrinsic)
        && !is_declared_leaf(op)
}

/// The name of an entry of `passthrough`, which is a string or a pair of strings.
pub fn passthrough_key(entry: Attribute<'_>) -> Option<&str> {
    entry.elements().next().unwrap_or(entry).as_str()
}

/// Whether `name` is an intrinsic that may collect.
fn is_collecting_intrinsic(name: &str) -> bool {
    COLLECTING_INTRINSICS.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether `function`, which has no body, is an intrinsic or a C library function that never
/// collects. A function that only shares a name with one has another signature.
pub fn is_known_leaf(function: Op, name: &str) -> bool {
    if name.starts_with("llvm.") {
        return !is_collecting_intrinsic(name);
    }
    if !llvm::is_library_name(name) || CALLING_BACK.contains(&name) || name.starts_with("_Zn") {
        return false;
    }
    let Some(ty) = function.attribute("function_type").and_then(Attribute::as_type) else {
        return false;
    };
    let native = match ty.signature() {
        None => ty,
        Some((parameters, results)) => {
            let mut all = parameters.iter().chain(&results);
            if results.len() > 1 || !all.all(|ty| ty.is_llvm_compatible()) {
                return false;
            }
            (ty.context()).llvm_function_type(&parameters, results.first().copied())
        }
    };
    llvm::has_library_signature(name, native)
}
