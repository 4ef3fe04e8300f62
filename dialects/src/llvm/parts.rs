//! Splitting a module, so that threads can compile its parts, each in a context of its own.

use std::{collections::HashMap, slice};

use llvm_sys::{
    LLVMLinkage::*, LLVMVisibility, bit_writer::LLVMWriteBitcodeToMemoryBuffer,
    comdat::LLVMGetComdat, core::*, prelude::*,
};

use super::{Module, list};
use crate::ffi::{self, string_ref};

/// What matters about a function when its module is split.
pub struct FunctionOutline {
    /// Its number of instructions, which is 0 for a declaration.
    pub size: usize,
    /// The functions that it calls directly, by position. Those behind statepoints are not among
    /// them.
    pub callees: Vec<usize>,
    /// Whether the linker keeps or drops it together with other symbols.
    pub in_comdat: bool,
    /// Whether this body is the one that runs, whatever the module is linked with.
    pub is_exact: bool,
}

pub use crate::ffi::GcShare as Share;

/// A module in a form that threads can share.
pub struct Bitcode {
    bytes: Vec<u8>,
    function_count: usize,
}

impl Module {
    /// Outlines every function, in order. A module cannot be split, and has no outline, if it has
    /// aliases or addresses of blocks.
    pub fn outline(&self) -> Option<Vec<FunctionOutline>> {
        let positions: HashMap<LLVMValueRef, usize> = self.functions().zip(0..).collect();
        let mut outlines = Vec::new();
        // SAFETY: the module is live and does not change, and only calls are asked for a callee.
        unsafe {
            let aliases = [LLVMGetFirstGlobalAlias, LLVMGetFirstGlobalIFunc];
            if aliases.iter().any(|first| !first(self.module).is_null()) {
                return None;
            }
            for function in self.functions() {
                let (mut size, mut callees) = (0, Vec::new());
                for block in list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock) {
                    let mut uses =
                        list(LLVMGetFirstUse(LLVMBasicBlockAsValue(block)), LLVMGetNextUse);
                    if uses.any(|used| !LLVMIsABlockAddress(LLVMGetUser(used)).is_null()) {
                        return None;
                    }
                    for step in list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction) {
                        size += 1;
                        if !LLVMIsACallInst(step).is_null() || !LLVMIsAInvokeInst(step).is_null() {
                            callees.extend(positions.get(&LLVMGetCalledValue(step)));
                        }
                    }
                }
                outlines.push(FunctionOutline {
                    size,
                    callees,
                    in_comdat: !LLVMGetComdat(function).is_null(),
                    is_exact: !matches!(
                        LLVMGetLinkage(function),
                        LLVMLinkOnceAnyLinkage | LLVMWeakAnyLinkage
                    ),
                });
            }
        }
        Some(outlines)
    }

    /// The assembly that stands outside any function. Each part gets all of it.
    pub fn assembly(&self) -> String {
        let mut length = 0;
        // SAFETY: the module is live, and the text is copied at once.
        ffi::lossy(unsafe {
            let start = LLVMGetModuleInlineAsm(self.module, &mut length);
            slice::from_raw_parts(start.cast(), length)
        })
    }

    /// Makes every definition one that other parts can refer to. Those that were local get other
    /// names, or LLVM would take an `atoi` for the C library's. Also returns each of those names,
    /// with the one that it stands for.
    pub fn into_shared(self) -> (Bitcode, Vec<[Vec<u8>; 2]>) {
        let mut locals = Vec::new();
        // SAFETY: the module is live and keeps its symbols. Names and the buffer are copied before
        // they change or are freed.
        let bytes = unsafe {
            let variables = list(LLVMGetFirstGlobal(self.module), LLVMGetNextGlobal);
            for symbol in self.functions().chain(variables) {
                let name = || {
                    let mut length = 0;
                    let start = LLVMGetValueName2(symbol, &mut length);
                    slice::from_raw_parts(start.cast::<u8>(), length).to_vec()
                };
                match LLVMGetLinkage(symbol) {
                    LLVMInternalLinkage | LLVMPrivateLinkage => {
                        // A leading 1 only says that the name is not to be mangled.
                        let own = name().strip_prefix(&[1]).map_or_else(name, <[u8]>::to_vec);
                        let fresh = format!("gc.local.{}", locals.len());
                        LLVMSetValueName2(symbol, fresh.as_ptr().cast(), fresh.len());
                        LLVMSetLinkage(symbol, LLVMExternalLinkage);
                        LLVMSetVisibility(symbol, LLVMVisibility::LLVMHiddenVisibility);
                        locals.push([name(), if own.is_empty() { name() } else { own }]);
                    }
                    // A part would drop these if it did not use them itself.
                    LLVMLinkOnceAnyLinkage => LLVMSetLinkage(symbol, LLVMWeakAnyLinkage),
                    LLVMLinkOnceODRLinkage => LLVMSetLinkage(symbol, LLVMWeakODRLinkage),
                    _ => {}
                }
            }
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.module);
            let start = LLVMGetBufferStart(buffer).cast::<u8>();
            let bytes = slice::from_raw_parts(start, LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        };
        (Bitcode { bytes, function_count: self.functions().count() }, locals)
    }
}

impl Bitcode {
    /// Loads the part that has these shares of the functions. One part must own the variables.
    pub fn load(&self, shares: &[Share], owns_variables: bool) -> Module {
        assert_eq!(shares.len(), self.function_count);
        // SAFETY: LLVM wrote the bytes, and each function has a share. The result owns the context.
        unsafe {
            let context = LLVMContextCreate();
            let bytes = string_ref(&self.bytes);
            let module = ffi::gcLoadPart(bytes, context, shares.as_ptr(), owns_variables);
            Module { context, module }
        }
    }
}
