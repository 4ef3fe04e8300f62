//! Leaves: functions during which nothing moves, so that calls of them need no statepoint.

use crate::model::Meaning;
use gc_mlir_dialects::{
    ir::{Attribute, Op},
    llvm,
};

use super::{Row, attr, directives, is_intrinsic, runtime};

/// Library functions that may run the program's own code: comparators, exit and fork handlers,
/// destructors. C++'s operator new, which calls a handler, is matched by its prefix.
const CALLING_BACK: [&str; 8] =
    ["__cxa_throw", "_ZSt9terminatev", "abort", "bsearch", "exit", "fork", "qsort", "quick_exit"];

/// Whether the user has declared a function or a call a leaf, in either spelling.
pub fn is_declared_leaf(op: Op) -> bool {
    op.has(attr::LEAF) || directives::has(op, directives::LEAF)
}

/// Whether `function`, which has no body, is an intrinsic or a C library function that never
/// collects. A function that only shares a name with one has another signature.
pub(super) fn is_known_leaf(function: Op, name: &str) -> bool {
    if is_intrinsic(name) {
        return !Row::of_function(name).is_some_and(|row| row.collects);
    }
    if runtime::LEAVES.contains(&name) {
        return true;
    }
    if !llvm::is_library_name(name)
        || CALLING_BACK.contains(&name)
        || name.starts_with("_Zn")
        || directives::has(function, directives::OWN_FUNCTION)
    {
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
