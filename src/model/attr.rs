//! The names of the attributes that are read or written outside the model.

/// Defines a constant for each name.
macro_rules! names {
    ($($(#[$doc:meta])* $constant:ident = $name:literal),* $(,)?) => {
        $($(#[$doc])* pub const $constant: &str = $name;)*
    };
}

// The dialect's marks on other ops.
names! {
    STRATEGY = "gc.strategy", COLLECTOR = "gc.collector", LEAF = "gc.leaf",
    /// A function that placement has found to be a leaf.
    INFERRED_LEAF = "gc.inferred_leaf",
    /// A function that has its polls. Once they are inlined, nothing else would show it.
    PLACED = "gc.placed",
    /// A function that has its barriers, or a write that has in a function with foreign ops.
    REMEMBERED = "gc.remembered",
    /// A stack slot whose object stays where it is.
    PIN = "gc.pin",
    /// Such a slot whose object may move, if the collector cannot pin. While the optimiser runs, also a
    /// `gc.keep_alive` whose object need not be made.
    OPTIONAL = "gc.optional",
    /// A module that gets a warning in place of each refusal of what may go wrong.
    ALLOW_UNSAFE = "gc.allow_unsafe",
    /// A call during which the thread holds up no collection, or a function whose calls are such.
    NATIVE = "gc.native",
    /// A call that is guaranteed to take its caller's place on the stack.
    TAIL = "gc.tail",
    /// A function that native code may call from any thread, in any state.
    CALLBACK = "gc.callback",
    /// A function that is rewritten once more, when its foreign ops have been lowered.
    UNFINISHED = "gc.foreign",
    /// The string attributes of a call, in the format of a function's [`PASSTHROUGH`].
    CALL_PASSTHROUGH = "gc.passthrough",
    /// Where the import keeps what the LLVM dialect has no words for, and an entry of the second.
    METADATA = "gc.metadata", LLVM_REST = "gc.llvm", ATTRIBUTES = "attributes",
    /// The number of a calling convention that the LLVM dialect has no name for.
    OTHER_CCONV = "gc.cconv",
    /// A lowered module whose runtime reads the compact maps, since no function follows LLVM.
    COMPACT_MAPS = "gc_mlir.compact_maps",
}

// Of the dialect's own ops.
names! {
    LAYOUT = "layout", FIELD = "field", FIELDS = "fields", ELEMENT = "element", GLOBAL = "global",
    TYPE = "type", BASE = "base", DERIVED = "derived", NON_NULL = "non_null",
    ALIGNMENT = "alignment", OUTCOME = "outcome", IS_NULL = "is_null", HAS_DEOPT = "has_deopt",
    FIELD_KINDS = "field_kinds", ELEMENT_KIND = "element_kind", DATA = "data", ELEMENTS = "elements",
    NUMBER_BITS = "number_bits", TAG_BITS = "tag_bits", SEGMENT_SIZES = "operandSegmentSizes",
    EXTENDS = "extends", REFERENCES = "references", POLLS = "polls",
    ALLOCATING_OPS = "allocating_ops", LEAF_OPS = "leaf_ops", DERIVING_OPS = "deriving_ops",
}

// Of upstream's symbols, calls, parameters and other ops.
names! {
    SYM_NAME = "sym_name", SYM_VISIBILITY = "sym_visibility", FUNCTION_TYPE = "function_type", GLOBAL_TYPE = "global_type",
    CONSTANT = "constant",
    VALUE = "value", ADDRESS_SPACE = "addr_space",
    THREAD_LOCAL = "thread_local_",
    DATA_LAYOUT = "llvm.data_layout", LINKAGE = "llvm.linkage", DSO_LOCAL = "dso_local",
    LLVM_STRATEGY = "garbageCollector", PERSONALITY = "personality", PASSTHROUGH = "passthrough",
    ALWAYS_INLINE = "always_inline", NO_INLINE = "no_inline", OPTIMIZE_NONE = "optimize_none", MODULE_ASM = "llvm.module_asm",
    UNWIND_TABLE = "uwtable_kind",
    FRAME_POINTER = "frame_pointer", TARGET_CPU = "target_cpu", TARGET_FEATURES = "target_features",

    CCONV = "CConv", TAIL_CALL_KIND = "TailCallKind", NO_UNWIND = "no_unwind",
    VAR_CALLEE_TYPE = "var_callee_type", MEMORY_EFFECTS = "memory_effects",
    ARG_ATTRS = "arg_attrs", RES_ATTRS = "res_attrs",

    ALIGN = "llvm.align", NONNULL = "llvm.nonnull", BYVAL = "llvm.byval", SRET = "llvm.sret",
    NEST = "llvm.nest", ELEMENTTYPE = "llvm.elementtype",

    GLOBAL_NAME = "global_name", ELEM_TYPE = "elem_type", MASK = "mask", TBAA = "tbaa",
    CLEANUP = "cleanup", LOOP_ANNOTATION = "loop_annotation",
}

/// What a relocate may say about its result, each with LLVM's spelling.
pub const RELOCATE_FACTS: [(&str, &str); 2] = [(NON_NULL, NONNULL), (ALIGNMENT, ALIGN)];
