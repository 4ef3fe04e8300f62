//! The functions of the C++ shim, and helpers for calling C.

use std::{
    ffi::{c_char, c_int, c_void},
    slice,
};

use llvm_sys::{
    prelude::{LLVMContextRef, LLVMModuleRef},
    target_machine::LLVMTargetMachineRef,
};
pub use mlir_sys::*;

use crate::{ir::Traits, llvm::Finding};

/// Calls a C function that needs nothing but live handles and strings that outlast the call.
macro_rules! mlir {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: a handle wraps a live, non-null MLIR object, and where a function needs an object
        // of some kind or an index in range, the wrapper around this call has checked that.
        unsafe { $crate::ffi::$function($($argument),*) }
    };
}

pub fn string_ref(bytes: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    let bytes = bytes.as_ref();
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

/// # Safety
///
/// The bytes of `string` must stay unchanged for `'a`.
pub unsafe fn bytes_of<'a>(string: MlirStringRef) -> &'a [u8] {
    if string.length == 0 {
        return &[];
    }
    // SAFETY: a string that is not empty points to `length` bytes, which the caller vouches for.
    unsafe { slice::from_raw_parts(string.data.cast(), string.length) }
}

/// Runs `call` with a callback and its data, and gathers what is written through them.
pub fn capture<T>(call: impl FnOnce(MlirStringCallback, *mut c_void) -> T) -> (T, Vec<u8>) {
    unsafe extern "C" fn append(string: MlirStringRef, data: *mut c_void) {
        // SAFETY: `data` is the vector below, and the string is copied before the call returns.
        unsafe { (*data.cast::<Vec<u8>>()).extend_from_slice(bytes_of(string)) }
    }
    let mut output = Vec::new();
    let result = call(Some(append), (&raw mut output).cast());
    (result, output)
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A C++ object that Rust only points to.
pub type Opaque = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct GcOperandRange {
    pub start: usize,
    pub count: usize,
}

impl From<GcOperandRange> for std::ops::Range<usize> {
    fn from(range: GcOperandRange) -> Self {
        range.start..range.start + range.count
    }
}

#[repr(C)]
pub struct GcNote {
    pub location: MlirLocation,
    pub message: MlirStringRef,
}

#[repr(C)]
pub struct GcStatepointParts {
    pub callee: MlirAttribute,
    pub call_attributes: MlirAttribute,
    pub operands: *const MlirValue,
    pub result_types: *const MlirType,
    pub result_count: usize,
    pub successors: *const MlirBlock,
    pub segments: [i32; 5],
    pub has_deopt: bool,
    pub has_transition: bool,
}

#[repr(C)]
pub struct GcOptionDefinition {
    pub name: MlirStringRef,
    pub description: MlirStringRef,
    pub kind: u32,
}

#[repr(C)]
pub struct GcPassDefinition {
    pub name: MlirStringRef,
    pub description: MlirStringRef,
    pub nested_pipeline: MlirStringRef,
    pub options: *const GcOptionDefinition,
    pub option_count: usize,
    pub run: unsafe extern "C" fn(*const c_void, Opaque, Opaque, MlirOperation) -> bool,
    pub data: *const c_void,
}

#[repr(C)]
pub struct GcPipelineDefinition {
    pub name: MlirStringRef,
    pub description: MlirStringRef,
    pub options: *const GcOptionDefinition,
    pub option_count: usize,
    pub expand: unsafe extern "C" fn(*const c_void, Opaque, MlirStringCallback, Opaque) -> bool,
    pub data: *const c_void,
}

// shim/Brief.cpp
unsafe extern "C" {
    pub fn gcPrintDiagnosticBriefly(
        diagnostic: MlirDiagnostic,
        callback: MlirStringCallback,
        data: *mut c_void,
    );
    pub fn gcPrintTypeBriefly(ty: MlirType, callback: MlirStringCallback, data: *mut c_void);
}

// shim/ExpandUpstream.cpp
unsafe extern "C" {
    pub fn gcRegisterExpandUpstream();
}

// shim/Dialect.cpp
unsafe extern "C" {
    pub fn gcRegisterDialect(registry: MlirDialectRegistry);
    pub fn gcDialectHandle() -> MlirDialectHandle;
    pub fn gcIsPure(op: MlirOperation) -> bool;
    pub fn gcTypeIsRef(ty: MlirType) -> bool;
    pub fn gcArrayLength(ty: MlirType) -> i64;
    pub fn gcTypeIsToken(ty: MlirType) -> bool;
    pub fn gcTypeIsLLVMToken(ty: MlirType) -> bool;
    pub fn gcRefTypeGet(context: MlirContext) -> MlirType;
    pub fn gcCreatePendingStatepoint(
        location: MlirLocation,
        parts: *const GcStatepointParts,
    ) -> MlirOperation;
    pub fn gcCreateRelocate(
        location: MlirLocation,
        token: MlirValue,
        base: MlirAttribute,
        derived: MlirAttribute,
        ty: MlirType,
    ) -> MlirOperation;
    pub fn gcStatepointSegments(op: MlirOperation) -> *const [i32; 5];
    pub fn gcStatepointSetDeopt(op: MlirOperation, count: usize, values: *const MlirValue);
    pub fn gcStatepointSetLive(op: MlirOperation, count: usize, values: *const MlirValue);
}

// shim/Ir.cpp
unsafe extern "C" {
    pub fn gcOpTraits(op: MlirOperation) -> Traits;
    pub fn gcCallParts(
        op: MlirOperation,
        symbol: *mut MlirAttribute,
        value: *mut MlirValue,
    ) -> GcOperandRange;
    pub fn gcForwardedOperands(
        op: MlirOperation,
        successor: usize,
        range: *mut GcOperandRange,
    ) -> bool;
    pub fn gcForwardOperands(
        op: MlirOperation,
        successor: usize,
        count: usize,
        values: *const MlirValue,
    ) -> bool;
    pub fn gcEraseForwardedOperand(op: MlirOperation, successor: usize, argument: usize);
    pub fn gcGepFlags(op: MlirOperation) -> u32;
    pub fn gcSetGepFlags(op: MlirOperation, flags: u32);
    pub fn gcSwitchCaseValue(op: MlirOperation, index: usize) -> MlirAttribute;
    pub fn gcNoWrapFlags(op: MlirOperation) -> crate::ir::NoWrapFlags;
    pub fn gcMayWrite(op: MlirOperation) -> bool;
    pub fn gcLoopTripCount(op: MlirOperation, count: *mut u64) -> bool;
    pub fn gcLoopCounter(op: MlirOperation) -> MlirValue;
    pub fn gcFunctionSignature(op: MlirOperation) -> MlirType;
    pub fn gcInherentAttribute(op: MlirOperation, name: MlirStringRef) -> MlirAttribute;
    pub fn gcMutableTbaaTag(attribute: MlirAttribute) -> MlirAttribute;
    pub fn gcFewEdgesInto(block: MlirBlock) -> usize;
    pub fn gcTypeIsLLVMCompatible(ty: MlirType) -> bool;
    pub fn gcTypeMembers(
        ty: MlirType,
        visit: unsafe extern "C" fn(MlirType, *mut c_void),
        data: *mut c_void,
    );
    pub fn gcSplitBlockAt(op: MlirOperation) -> MlirBlock;
    pub fn gcCloneRegionBefore(source: MlirRegion, block: MlirBlock);
    pub fn gcEraseBlocks(count: usize, blocks: *const MlirBlock);
    pub fn gcStructuredLoweringCreate(context: MlirContext) -> Opaque;
    pub fn gcStructuredLoweringDestroy(patterns: Opaque);
    pub fn gcStructuredLoweringApply(patterns: Opaque, op: MlirOperation) -> bool;
    pub fn gcParallelFor(
        context: MlirContext,
        count: usize,
        body: unsafe extern "C" fn(usize, *const c_void),
        data: *const c_void,
    );
    pub fn gcEmitDiagnostic(
        location: MlirLocation,
        is_error: bool,
        message: MlirStringRef,
        note_count: usize,
        notes: *const GcNote,
    );
}

// shim/Passes.cpp
unsafe extern "C" {
    pub fn gcRegisterPass(definition: *const GcPassDefinition);
    pub fn gcRegisterPipeline(definition: *const GcPipelineDefinition);
    pub fn gcOptionFlag(values: Opaque, name: MlirStringRef) -> bool;
    pub fn gcOptionNumber(values: Opaque, name: MlirStringRef, value: *mut u32) -> bool;
    pub fn gcOptionText(values: Opaque, name: MlirStringRef) -> MlirStringRef;
    pub fn gcPassRunNested(pass: Opaque, module: MlirOperation) -> bool;
}

// shim/Plugins.cpp
unsafe extern "C" {
    pub fn gcLoadDialectPlugin(
        path: MlirStringRef,
        errors: MlirStringCallback,
        data: Opaque,
    ) -> bool;
    pub fn gcLoadPassPlugin(path: MlirStringRef, errors: MlirStringCallback, data: Opaque) -> bool;
    pub fn gcRegisterPluginDialects(registry: MlirDialectRegistry);
}

// shim/Driver.cpp
unsafe extern "C" {
    pub fn gcApplyUpstreamOptions(
        argc: c_int,
        argv: *const *const c_char,
        errors: MlirStringCallback,
        data: *mut c_void,
    ) -> bool;
    pub fn gcOmitOpsFromDiagnostics(context: MlirContext);
    pub fn gcParseModule(
        context: MlirContext,
        bytes: MlirStringRef,
        name: MlirStringRef,
    ) -> MlirModule;
    pub fn gcPrintModule(
        module: MlirModule,
        verified: bool,
        callback: MlirStringCallback,
        data: *mut c_void,
    );
    pub fn gcExpectationsCreate(
        context: MlirContext,
        bytes: MlirStringRef,
        name: MlirStringRef,
    ) -> Opaque;
    pub fn gcExpectationsFinish(expectations: Opaque) -> bool;
    pub fn gcIsRegisteredPass(name: MlirStringRef) -> bool;
    pub fn gcPrintRegisteredPasses();
    pub fn gcPassManagerCreate(context: MlirContext) -> MlirPassManager;
    pub fn gcPassManagerAdd(
        manager: MlirPassManager,
        name: MlirStringRef,
        options: MlirStringRef,
        errors: MlirStringCallback,
        data: *mut c_void,
    ) -> bool;
    pub fn gcTimerCreate() -> Opaque;
    pub fn gcTimerDestroy(timer: Opaque);
    pub fn gcTimerStart(timer: Opaque, step: MlirStringRef);
    pub fn gcTimerStop(timer: Opaque);
    pub fn gcTimerWatch(timer: Opaque, manager: MlirPassManager);
}

// shim/LlvmSource.cpp, shim/Import.cpp and shim/Export.cpp
unsafe extern "C" {
    pub fn gcDisassemble(bytes: MlirStringRef, callback: MlirStringCallback, data: *mut c_void);
    pub fn gcImportLlvm(
        context: MlirContext,
        bytes: MlirStringRef,
        name: MlirStringRef,
        callback: extern "C" fn(Finding, MlirLocation, MlirStringRef, *mut c_void),
        data: *mut c_void,
    ) -> MlirModule;
    pub fn gcExportLlvm(module: MlirOperation, context: LLVMContextRef) -> LLVMModuleRef;
}

// shim/Parts.cpp
unsafe extern "C" {
    pub fn gcLoadPart(
        bitcode: MlirStringRef,
        context: LLVMContextRef,
        shares: *const crate::llvm::Share,
        owns_variables: bool,
    ) -> LLVMModuleRef;
}

// shim/Target.cpp
unsafe extern "C" {
    pub fn gcLLVMFunctionResult(ty: MlirType) -> MlirType;
    pub fn gcIsVariadicFunction(ty: MlirType) -> bool;
    pub fn gcIsLibraryName(name: MlirStringRef) -> bool;
    pub fn gcHasLibrarySignature(name: MlirStringRef, signature: MlirType) -> bool;
    pub fn gcConfigureTarget(target: LLVMTargetMachineRef);
    pub fn gcReturnsInRegisters(
        target: LLVMTargetMachineRef,
        signature: MlirType,
        convention: MlirAttribute,
    ) -> bool;
}
