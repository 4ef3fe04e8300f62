; What a module and its symbols say comes back out, and nothing that carried it is left.
;
; RUN: gc-mlir-opt %s --warnings-as-errors --emit=llvm | FileCheck %s --implicit-check-not=@gc.
; RUN: gc-mlir-opt %s | gc-mlir-opt --emit=llvm | FileCheck %s --implicit-check-not=@gc.

; CHECK: source_filename = "program.lang"
; CHECK: target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1:6"
; CHECK-NOT: target triple
source_filename = "program.lang"
target datalayout = "e-i64:64-ni:1:6"

; CHECK-DAG: @0 = private constant i8 1
; CHECK-DAG: @local = thread_local(localexec) global i32 0, partition "p", no_sanitize_address, !type !{{[0-9]+}}, !type
; CHECK-DAG: @far = dllexport global ptr @0, code_model "large"
; CHECK-DAG: @llvm.global_ctors = appending global {{.*}} { i32 7, ptr @1, ptr @far }]
; CHECK-DAG: @patched = externally_initialized global i8 0
; CHECK-DAG: @other = dso_local alias ptr, ptr @far
@0 = private constant i8 1
@local = thread_local(localexec) global i32 0, partition "p", no_sanitize_address, !type !0, !type !1
@far = dllexport global ptr @0, code_model "large"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @1, ptr @far }]
@patched = externally_initialized global i8 0
@other = dso_local alias ptr, ptr @far

; CHECK: define internal void @1() prefix i32 12 prologue i8 -112 {
define internal void @1() prefix i32 12 prologue i8 144 {
  ret void
}

; CHECK: define void @odd_personality() personality i32 3 {
define void @odd_personality() personality i32 3 {
  invoke void @elsewhere() to label %done unwind label %caught
caught:
  %exception = landingpad token cleanup
  br label %done
done:
  ret void
}

; CHECK: declare void @elsewhere() #[[TUNED:[0-9]+]] section "cold"
; CHECK: attributes #[[TUNED]] = { "tune-cpu"="generic" }
declare void @elsewhere() "tune-cpu"="generic" section "cold"

; CHECK-DAG: !llvm.module.flags = !{![[FLAG:[0-9]+]]}
; CHECK-DAG: !own.list = !{!{{[0-9]+}}, !{{[0-9]+}}}
; CHECK-DAG: ![[FLAG]] = !{i32 1, !"own", !{{[0-9]+}}}
!llvm.module.flags = !{!2}
!own.list = !{!0, !1}
!0 = !{i64 0, !"first"}
!1 = !{i64 8, !"second"}
!2 = !{i32 1, !"own", !0}
