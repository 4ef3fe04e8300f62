//! Stack probes, with which a function touches every page of a frame that has several.

use std::ffi::CStr;

use llvm_sys::{LLVMAttributeFunctionIndex as OWN, core::*, prelude::LLVMValueRef};

use super::{Module, list};

/// `ccc`, `fastcc` and `tailcc`. The probes need a register that others may pass an argument in.
const CONVENTIONS: [u32; 3] = [0, 8, 18];
const PROBE: &CStr = c"probe-stack";
const INLINE: &CStr = c"inline-asm";
const SAVES_NOTHING: &CStr = c"no_callee_saved_registers";

fn length(text: &CStr) -> u32 {
    text.count_bytes() as u32
}

impl Module {
    /// Gives probes to each function of a common convention, unless it says itself how to probe.
    /// Nothing may be inlined afterwards.
    pub fn probe_large_frames(&mut self) {
        // SAFETY: the module is live, and the texts come with their lengths.
        unsafe {
            let (name, value) = (PROBE.as_ptr(), INLINE.as_ptr());
            let probes =
                LLVMCreateStringAttribute(self.context, name, length(PROBE), value, length(INLINE));
            for function in self.functions().filter(|&function| LLVMIsDeclaration(function) == 0) {
                let blocks = list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock);
                let mut code =
                    blocks.flat_map(|it| list(LLVMGetFirstInstruction(it), LLVMGetNextInstruction));
                if CONVENTIONS.contains(&LLVMGetFunctionCallConv(function))
                    && !has(function, PROBE)
                    && !code.any(|instruction| may_lose_frame_pointer(instruction))
                {
                    LLVMAddAttributeAtIndex(function, OWN, probes);
                }
            }
        }
    }
}

/// # Safety
///
/// `function` must be a live function.
unsafe fn has(function: LLVMValueRef, name: &CStr) -> bool {
    // SAFETY: the name comes with its length.
    !unsafe { LLVMGetStringAttributeAtIndex(function, OWN, name.as_ptr(), length(name)) }.is_null()
}

/// LLVM 22 pushes the frame pointer around such a call, and with probes leaves the stack misaligned.
///
/// # Safety
///
/// `call` must be a live instruction.
unsafe fn may_lose_frame_pointer(call: LLVMValueRef) -> bool {
    // SAFETY: each value is asked only what its kind can answer.
    unsafe {
        if LLVMIsACallInst(call).is_null() && LLVMIsAInvokeInst(call).is_null() {
            return false;
        }
        let (callee, name) = (LLVMIsAFunction(LLVMGetCalledValue(call)), SAVES_NOTHING);
        !CONVENTIONS.contains(&LLVMGetInstructionCallConv(call))
            || !LLVMGetCallSiteStringAttribute(call, OWN, name.as_ptr(), length(name)).is_null()
            || (!callee.is_null() && has(callee, name))
    }
}
