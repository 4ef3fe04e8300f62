//! LLVM IR, its optimiser and its x86-64 back end.

mod faults;
mod import;
mod jit;
mod parts;
mod probes;

use std::{
    ffi::{CStr, CString, c_char, c_void},
    ptr, slice,
    sync::Once,
};

pub use faults::{exit_on_crash, exit_on_fatal_errors};
pub use import::{Finding, Imported, disassemble, import, place_behind_debug_info};
pub use jit::{Linked, Linker};
use llvm_sys::{
    LLVMAttributeFunctionIndex, LLVMDiagnosticSeverity, LLVMThreadLocalMode,
    analysis::{LLVMVerifierFailureAction, LLVMVerifyModule},
    core::*,
    error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage},
    prelude::*,
    target::*,
    target_machine::*,
    transforms::pass_builder::*,
};
pub use parts::{Bitcode, FunctionOutline, Share};

use crate::{
    ffi::{self, string_ref},
    ir::{Attribute, Op, Type},
};

const TRIPLE: &CStr = c"x86_64-unknown-linux-gnu";

/// Whether LLVM knows `name` as a function of the C library. This is cheap.
pub fn is_library_name(name: &str) -> bool {
    mlir!(gcIsLibraryName(string_ref(name)))
}

/// The names of the processors that the back end knows.
pub fn cpu_names() -> Vec<String> {
    let ((), names) = ffi::capture(|write, data| mlir!(gcCpuNames(write, data)));
    ffi::lossy(&names).split_whitespace().map(str::to_owned).collect()
}

/// The name of this machine's processor, and its features with commas between them.
pub fn host_cpu() -> [String; 2] {
    // SAFETY: LLVM hands over both strings.
    unsafe { [take_message(LLVMGetHostCPUName()), take_message(LLVMGetHostCPUFeatures())] }
}

/// Turns the locations in each function of the LLVM dialect into debug information, unless it has
/// some. The callee of a call site's location is an inlined function, and may give its name.
pub fn add_line_tables(module: Op) {
    mlir!(gcAddLineTables(module.raw));
}

/// Whether the C library's function `name` has the LLVM function type `signature`.
pub fn has_library_signature(name: &str, signature: Type) -> bool {
    signature.is_llvm_compatible() && mlir!(gcHasLibrarySignature(string_ref(name), signature.raw))
}

/// # Safety
///
/// `message` must be null, or a string that LLVM has just handed over.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller owns the string, which is copied and then freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// # Safety
///
/// `first` must be null or live, `next` must step along its list, and the list must keep its members.
unsafe fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |member: *mut T| (!member.is_null()).then_some(member);
    // SAFETY: the caller vouches for the list.
    std::iter::successors(present(first), move |&member| present(unsafe { next(member) }))
}

/// The back end for x86-64 Linux. It emits position-independent code.
pub struct Target(LLVMTargetMachineRef);

impl Target {
    /// The back end at an optimisation level from 0 to 3.
    pub fn new(level: u8) -> Self {
        static INITIALISE: Once = Once::new();
        // SAFETY: registration has no precondition but that it does not race.
        INITIALISE.call_once(|| unsafe {
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
            LLVMInitializeX86AsmParser();
        });
        let level = match level {
            0 => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            1 => LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
            2 => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            _ => LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
        };
        // SAFETY: the target has just been registered, and all strings are C strings.
        Self(unsafe {
            let machine = LLVMCreateTargetMachine(
                LLVMGetTargetFromName(c"x86-64".as_ptr()),
                TRIPLE.as_ptr(),
                c"x86-64".as_ptr(),
                c"".as_ptr(),
                level,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            );
            ffi::gcConfigureTarget(machine);
            machine
        })
    }

    /// Its data layout, as LLVM IR spells one.
    pub fn data_layout(&self) -> String {
        // SAFETY: the machine is live, and the layout and its text are each freed once.
        unsafe {
            let layout = LLVMCreateTargetDataLayout(self.0);
            let text = take_message(LLVMCopyStringRepOfTargetData(layout));
            LLVMDisposeTargetData(layout);
            text
        }
    }

    /// Whether a function with the calling convention `convention`, by default C's, returns a
    /// `result` in registers. Otherwise it writes through a hidden first argument.
    pub fn returns_in_registers(&self, result: Type, convention: Option<Attribute>) -> bool {
        assert!(result.is_llvm_compatible());
        let signature = result.context().llvm_function_type(&[], Some(result));
        let convention = Attribute::raw_or_null(convention);
        mlir!(gcReturnsInRegisters(self.0, signature.raw, convention))
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        // SAFETY: this owns the machine.
        unsafe { LLVMDisposeTargetMachine(self.0) };
    }
}

/// A module of LLVM IR, in a context of its own.
pub struct Module {
    context: LLVMContextRef,
    module: LLVMModuleRef,
}

impl Module {
    /// Translates a module of the LLVM dialect. Errors go to MLIR's diagnostic handlers.
    pub fn translate(module: Op) -> Option<Self> {
        // SAFETY: the op is live; the result owns the context and the module, which may be null.
        let translated = unsafe {
            let context = LLVMContextCreate();
            let module = ffi::gcExportLlvm(module.raw, context);
            Self { context, module }
        };
        (!translated.module.is_null()).then_some(translated)
    }

    /// Runs LLVM's verifier.
    pub fn verify(&self) -> Result<(), String> {
        let (action, mut message) =
            (LLVMVerifierFailureAction::LLVMReturnStatusAction, ptr::null_mut());
        // SAFETY: the module is live, and LLVM hands over the message.
        let (broken, message) = unsafe {
            let broken = LLVMVerifyModule(self.module, action, &mut message);
            (broken, take_message(message))
        };
        if broken == 0 { Ok(()) } else { Err(message) }
    }

    /// Removes all debug information, and says whether there was any.
    pub fn strip_debug_info(&mut self) -> bool {
        // SAFETY: the module is live.
        unsafe { llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.module) != 0 }
    }

    /// The module as text.
    pub fn to_text(&self) -> String {
        // SAFETY: the module is live, and LLVM hands over the text.
        unsafe { take_message(LLVMPrintModuleToString(self.module)) }
    }

    /// The target triple, which may be empty.
    pub fn triple(&self) -> String {
        // SAFETY: the module is live, and its triple is a C string that is copied at once.
        ffi::lossy(unsafe { CStr::from_ptr(LLVMGetTarget(self.module)) }.to_bytes())
    }

    /// The data layout, which may be empty.
    pub fn data_layout(&self) -> String {
        // SAFETY: the module is live, and its layout is a C string that is copied at once.
        ffi::lossy(unsafe { CStr::from_ptr(LLVMGetDataLayoutStr(self.module)) }.to_bytes())
    }

    /// Gives the module the triple and the data layout of `target`. Address spaces that the module
    /// calls non-integral stay so.
    pub fn set_target(&mut self, target: &Target) {
        let (own, native) = (self.data_layout(), target.data_layout());
        let mut parts = vec![&*native];
        parts.extend(own.split('-').filter(|part| part.starts_with("ni:")));
        let joined = CString::new(parts.join("-")).expect("both were C strings");
        // SAFETY: the module is live, and copies both strings.
        unsafe {
            LLVMSetTarget(self.module, TRIPLE.as_ptr());
            LLVMSetDataLayout(self.module, joined.as_ptr());
        }
    }

    /// Lets code reach the thread-local variable `name`, if there is one, without a call.
    pub fn assume_static_thread_local(&mut self, name: &CStr) {
        // SAFETY: the module is live, and the variable is checked before use.
        unsafe {
            let variable = LLVMGetNamedGlobal(self.module, name.as_ptr());
            if !variable.is_null() && LLVMIsThreadLocal(variable) != 0 {
                LLVMSetThreadLocalMode(variable, LLVMThreadLocalMode::LLVMInitialExecTLSModel);
            }
        }
    }

    /// Lets its code lie at any distance from what it imports, and be loaded after threads have started.
    pub fn make_loadable(&mut self) {
        mlir!(gcMakeLoadable(self.module));
    }

    /// Gives every function an unwind table that holds at each instruction.
    pub fn require_unwind_tables(&mut self) {
        const NAME: &str = "uwtable";
        const ASYNCHRONOUS: u64 = 2;
        // SAFETY: the module is live, and the name comes with its length.
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(NAME.as_ptr().cast(), NAME.len());
            let attribute = LLVMCreateEnumAttribute(self.context, kind, ASYNCHRONOUS);
            for function in self.functions().filter(|&function| LLVMIsDeclaration(function) == 0) {
                LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
            }
        }
    }

    /// Takes `optnone` from each function that has the string attribute `marker`.
    pub fn allow_optimisation_of(&mut self, marker: &str) {
        const NAME: &str = "optnone";
        let (index, length) = (LLVMAttributeFunctionIndex, marker.len() as u32);
        // SAFETY: the module is live, and both names come with their lengths.
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(NAME.as_ptr().cast(), NAME.len());
            for function in self.functions() {
                let mark =
                    LLVMGetStringAttributeAtIndex(function, index, marker.as_ptr().cast(), length);
                if !mark.is_null() {
                    LLVMRemoveEnumAttributeAtIndex(function, index, kind);
                }
            }
        }
    }

    fn functions(&self) -> impl Iterator<Item = LLVMValueRef> {
        // SAFETY: the module is live, and these two functions walk one list of it.
        unsafe { list(LLVMGetFirstFunction(self.module), LLVMGetNextFunction) }
    }

    /// Runs a pipeline, written as for `opt -passes`.
    pub fn optimise(&mut self, pipeline: &str, target: &Target) -> Result<(), String> {
        let pipeline = CString::new(pipeline).map_err(|error| error.to_string())?;
        // SAFETY: all objects are live, and the options and the error are each freed once.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.module, pipeline.as_ptr(), target.0, options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            let message = LLVMGetErrorMessage(error);
            let text = ffi::lossy(CStr::from_ptr(message).to_bytes());
            LLVMDisposeErrorMessage(message);
            Err(text)
        }
    }

    /// Generates an ELF object file.
    pub fn into_object(self, target: &Target) -> Result<Vec<u8>, String> {
        extern "C" fn gather(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
            // SAFETY: LLVM passes a live diagnostic, with the vector that was registered below.
            unsafe {
                if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
                    let message = take_message(LLVMGetDiagInfoDescription(diagnostic));
                    (*errors.cast::<Vec<String>>()).push(message);
                }
            }
        }

        let mut errors: Vec<String> = Vec::new();
        let (mut message, mut buffer) = (ptr::null_mut(), ptr::null_mut());
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        // SAFETY: all objects are live, the handler is removed before `errors` moves, and the
        // buffer is copied before it is freed.
        unsafe {
            LLVMContextSetDiagnosticHandler(self.context, Some(gather), (&raw mut errors).cast());
            let failed = LLVMTargetMachineEmitToMemoryBuffer(
                target.0,
                self.module,
                kind,
                &mut message,
                &mut buffer,
            );
            LLVMContextSetDiagnosticHandler(self.context, None, ptr::null_mut());
            if failed != 0 {
                return Err(take_message(message));
            }
            let start = LLVMGetBufferStart(buffer).cast::<u8>();
            let object = slice::from_raw_parts(start, LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            errors.is_empty().then_some(object).ok_or(errors.join("\n"))
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: this owns the context, which frees its modules.
        unsafe { LLVMContextDispose(self.context) };
    }
}
