//! The bundled runtime, as compiled code sees it. `runtime/include/gc_mlir.h` is the other side.

use gc_mlir_dialects::ir::{Attribute, Op};
use gc_mlir_maps::sections;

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

/// The poll and the allocation, for a collector whose next buffer lies so many bytes further.
macro_rules! fast_paths {
    ($ahead:literal) => {{
        let source = concat!("#ahead = ", $ahead, " : i64\n", include_str!("hooks.mlir"));
        [
            Inlined { source, slow_path: "gc_mlir_poll_slow", tests: 1 },
            Inlined { source, slow_path: "gc_mlir_allocate_slow", tests: 1 },
        ]
    }};
}

pub const UPWARDS: [Inlined; 2] = fast_paths!("32768");
pub const DOWNWARDS: [Inlined; 2] = fast_paths!("-32768");
pub const POLL: &Inlined = &UPWARDS[0];
pub const ALLOCATE: &Inlined = &UPWARDS[1];
/// A function beside those that allocates without a fast path.
pub const ALLOCATE_BY_CALL: &str = "allocate_by_call";
pub const DETACH: &str = "gc_mlir_detach";
/// The functions of the C interface during which objects may move.
pub const COLLECTING: [&str; 9] = [
    "gc_mlir_allocate",
    "gc_mlir_call_native",
    "gc_mlir_census",
    "gc_mlir_collect",
    "gc_mlir_join",
    "gc_mlir_print_census",
    "gc_mlir_release_unused",
    "gc_mlir_switch",
    "gc_mlir_take_finalized",
];
/// Those that need no statepoint, whether or not they are declared leaves.
pub const LEAVES: [&str; 3] = ["gc_mlir_finalize", "gc_mlir_hash", "gc_mlir_layout_name"];
/// Declares the functions that lowered code may call.
pub const CALLS: &str = include_str!("calls.mlir");
pub const OWN_PERSONALITY: &str = "gc_mlir_personality";
/// What `llvm.resume` calls under that.
pub const RESUME: &str = "gc_mlir_resume";
/// The thread's state, and the word of it at which a landing pad finds its exception and its selector.
pub const MUTATOR: &str = "gc_mlir_mutator";
pub const EXCEPTION_WORD: u32 = 4;
/// Lets a landing pad that gives a token have the exception too.
pub const PERSONALITY: &str = include_str!("personality.mlir");

/// The code of the ops on classes, and the constructor that says how words are tagged.
pub const OBJECTS: &str = include_str!("objects.mlir");
pub const USE_TAGGING: &str = "gc_mlir_use_tagging";
/// Models of variables with an initialiser.
pub const VARIABLES: &str = include_str!("variables.mlir");

/// The variable that a `gc.global` becomes. The runtime finds all of them by their section.
pub fn root(global: Op) -> String {
    let linkage = if is_private(global) { "internal" } else { "external" };
    let place = r#"{alignment = 8, section = "gc_mlir_roots"}"#;
    match global.has("external") {
        true => "llvm.mlir.global external @root() : !llvm.ptr<1>".to_owned(),
        false => format!("llvm.mlir.global {linkage} @root(#llvm.zero) {place} : !llvm.ptr<1>"),
    }
}

/// Whether a variable is one that [`root`] has made.
pub fn is_root(variable: Op) -> bool {
    variable.inherent("section").and_then(Attribute::as_str) == Some(sections::ROOTS)
}

/// The name of the table of the references in the module's other variables.
pub const RUNS: &str = "gc.root_runs";

/// The name of LLVM's list of what must be kept though nothing uses it.
pub const RETAINED: &str = "llvm.used";

/// That list, with `count` entries that are yet to be filled in.
pub fn retained(count: usize) -> String {
    let ty = format!("!llvm.array<{count} x ptr>");
    format!(
        r#"llvm.mlir.global appending @list() {{section = "llvm.metadata"}} : {ty} {{
           %empty = llvm.mlir.zero : {ty}
           llvm.return %empty : {ty}
         }}"#
    )
}

/// What makes a root of a thread-local variable, and the function of the runtime that it calls.
pub const THREAD_LOCALS: &str = include_str!("thread_locals.mlir");
pub const ADD_THREAD_ROOTS: &str = "gc_mlir_add_thread_roots";

/// The function by which a program pins an object for as long as it likes.
pub const PIN: &str = "gc_mlir_pin";
