//! Reading LLVM IR into the LLVM dialect.

use std::ffi::c_void;

use melior::{Context, ir::Module};

use crate::{
    ffi::{self, MlirLocation, MlirStringRef, bytes_of, capture, lossy, string_ref},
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
/// understands.
pub fn import<'c>(context: &'c Context, bytes: &[u8], name: &str) -> Imported<'c> {
    extern "C" fn push(kind: Finding, place: MlirLocation, text: MlirStringRef, all: *mut c_void) {
        // SAFETY: `all` is the vector below, and the text is copied before the call returns.
        let (all, text) = unsafe { (&mut *all.cast::<Vec<_>>(), lossy(bytes_of(text))) };
        all.push((kind, Location::new(place), text));
    }

    let mut findings: Vec<(Finding, Location, String)> = Vec::new();
    let (bytes, name, all) = (string_ref(bytes), string_ref(name), (&raw mut findings).cast());
    // SAFETY: `push` gets the vector that it expects, and the shim gives up the module.
    let module = unsafe {
        Module::from_option_raw(ffi::gcImportLlvm(context.to_raw(), bytes, name, Some(push), all))
    };
    Imported { module, findings }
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
