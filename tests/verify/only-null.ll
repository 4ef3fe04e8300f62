; A value that can only be null needs no relocate, even once it has been through some. LLVM agrees.
;
; RUN: opt -passes='verify<safepoint-ir>' -disable-output %s
; RUN: gc-mlir-opt %s --gc-verify=strict -o /dev/null
; RUN: sed 's/\[ null, %entry \]/[ %object, %entry ]/' %s > %t.ll
; RUN: status 1 gc-mlir-opt %t.ll --gc-verify=strict 2>&1 | FileCheck %s
; CHECK: error: {{.*}}this uses a stale reference

declare void @work()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define ptr addrspace(1) @around(ptr addrspace(1) %object, i1 %again) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %value = phi ptr addrspace(1) [ null, %entry ], [ %moved, %loop ]
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @work, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %value) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %first, i32 0, i32 0)
  br i1 %again, label %loop, label %done
done:
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @work, i32 0, i32 0, i32 0, i32 0)
  ret ptr addrspace(1) %moved
}
