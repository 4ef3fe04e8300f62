//! Reading LLVM IR into the LLVM dialect.

use std::ffi::c_void;

use melior::{Context, ir::Module};

use crate::{
    ffi::{
        self, MlirLocation, MlirStringCallback, MlirStringRef, bytes_of, capture, lossy, string_ref,
    },
    ir::Location,
};

pub use crate::ffi::GcFinding as Finding;

/// The result of reading LLVM IR.
pub struct Imported<'c> {
    /// Absent if anything worse than a lost hint was found. MLIR has not verified it yet.
    pub module: Option<Module<'c>>,
    /// In the order in which they were found.
    pub findings: Vec<(Finding, Location<'c>, String)>,
}

/// Reads text or bitcode. What the LLVM dialect cannot say is kept in the attributes
/// `gc.passthrough`, `gc.cconv`, `gc.metadata` and `gc.llvm`, which [`super::Module::translate`]
/// understands. The module gets the data layout that `complete` makes of its triple and its own.
pub fn import<'c>(
    context: &'c Context,
    bytes: &[u8],
    name: &str,
    complete: fn(&str, &str) -> String,
) -> Imported<'c> {
    struct State<'c> {
        findings: Vec<(Finding, Location<'c>, String)>,
        complete: fn(&str, &str) -> String,
    }

    extern "C" fn push(kind: Finding, place: MlirLocation, text: MlirStringRef, all: *mut c_void) {
        // SAFETY: `all` is the state below, and the text is copied before the call returns.
        let (state, text) = unsafe { (&mut *all.cast::<State>(), lossy(bytes_of(text))) };
        state.findings.push((kind, Location::new(place), text));
    }

    extern "C" fn layout(
        triple: MlirStringRef,
        stated: MlirStringRef,
        append: MlirStringCallback,
        text: *mut c_void,
        state: *mut c_void,
    ) {
        // SAFETY: `state` is the one below, the shim's callback gets its own data, and each string
        // is copied at once.
        unsafe {
            let [triple, stated] = [triple, stated].map(|it| lossy(bytes_of(it)));
            let completed = ((*state.cast::<State>()).complete)(&triple, &stated);
            append.inspect(|append| append(string_ref(&completed), text));
        }
    }

    let mut state = State { findings: Vec::new(), complete };
    let (bytes, name, data) = (string_ref(bytes), string_ref(name), (&raw mut state).cast());
    // SAFETY: both callbacks get the state that they expect, and the shim gives up the module.
    let module = unsafe {
        let raw = ffi::gcImportLlvm(context.to_raw(), bytes, name, Some(push), Some(layout), data);
        Module::from_option_raw(raw)
    };
    Imported { module, findings: state.findings }
}

/// The text to which the locations from a bitcode file refer. It is empty if the file is invalid.
pub fn disassemble(bitcode: &[u8]) -> Vec<u8> {
    capture(|write, data| mlir!(gcDisassemble(string_ref(bitcode), write, data))).1
}

/// The place in LLVM IR of an op whose location is otherwise its debug information.
pub fn place_behind_debug_info(location: melior::ir::Location) -> Option<melior::ir::Location> {
    let metadata =
        location.is_fused().then(|| mlir!(mlirLocationFusedGetMetadata(location.to_raw())));
    let place =
        metadata.filter(|&raw| !raw.ptr.is_null() && mlir!(mlirAttributeIsALocation(raw)))?;
    // SAFETY: the attribute is a location, of the same context.
    Some(unsafe { melior::ir::Location::from_raw(ffi::mlirLocationFromAttribute(place)) })
}
