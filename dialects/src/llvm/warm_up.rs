//! LLVM's first module takes twice as long as the next, as its code is paged in and bound.

use std::ptr;

use llvm_sys::{core::*, ir_reader::LLVMParseIRInContext2};

use super::{Module, Target};

/// It has a loop, memory and a statepoint, so that the usual passes find work.
const SAMPLE: &std::ffi::CStr = cr#"
define i64 @sum(ptr addrspace(1) %list, ptr %work) uwtable gc "statepoint-example" {
  br label %next
next:
  %cell = phi ptr addrspace(1) [ %list, %0 ], [ %rest, %next ]
  %before = phi i64 [ 0, %0 ], [ %after, %next ]
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
    ptr elementtype(void ()) %work, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %cell) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  %rest = load ptr addrspace(1), ptr addrspace(1) %moved
  %slot = getelementptr i8, ptr addrspace(1) %moved, i64 8
  store i64 %before, ptr addrspace(1) %slot
  %after = add i64 %before, 1
  %ends = icmp eq ptr addrspace(1) %rest, null
  br i1 %ends, label %done, label %next
done:
  ret i64 %after
}"#;

/// Compiles a sample at a `level` from 0 to 3, and drops it. A spare thread can do that ahead of time.
pub fn warm_up(level: u8) {
    // SAFETY: the text is a C string that lasts, the buffer is freed once, and the result owns the context.
    let mut sample = unsafe {
        let (context, mut module) = (LLVMContextCreate(), ptr::null_mut());
        let text = LLVMCreateMemoryBufferWithMemoryRange(
            SAMPLE.as_ptr(),
            SAMPLE.count_bytes(),
            c"".as_ptr(),
            1,
        );
        let failed = LLVMParseIRInContext2(context, text, &mut module, ptr::null_mut());
        LLVMDisposeMemoryBuffer(text);
        assert_eq!(failed, 0, "the sample is valid");
        Module { context, module }
    };
    let target = Target::new(level);
    sample.set_target(&target);
    _ = sample
        .optimise(&format!("default<O{level}>"), &target)
        .and_then(|()| sample.into_object(&target));
}
