; Statepoints, relocates and results become ops of the dialect, and go out as they came.
;
; RUN: gc-mlir-opt %s --verify-diagnostics | FileCheck %s
; RUN: gc-mlir-opt %s --emit=llvm | opt -S | FileCheck %s --check-prefix=LLVM

declare void @work()
declare zeroext i1 @test(i8 signext)
declare i32 @handler(...)

; CHECK-LABEL: @every_part(
; CHECK: %[[T:.*]] = gc.statepoint @test(%arg2) deopt(%arg2 : i8) transition(%arg1 : !llvm.ptr<1>) live(%arg0, %arg1 :
; CHECK-SAME: CConv = #llvm.cconv<fastcc>, arg_attrs = [{llvm.signext}], res_attrs = [{llvm.zeroext}]
; CHECK-SAME: flags = 1 : i32, id = 42 : i64, patch_bytes = 8 : i32
; CHECK-NEXT: gc.result %[[T]] : i1
; CHECK-NEXT: gc.relocate %[[T]]{{.*}}1{{.*}}0{{.*}} {alignment = 8 : i64, non_null}
; LLVM-LABEL: @every_part(
; LLVM-NEXT: call fastcc token {{.*}}(i64 42, i32 8, ptr elementtype(i1 (i8)) @test, i32 1, i32 1, i8 signext %2, i32 0, i32 0)
; LLVM-SAME: [ "deopt"(i8 %2), "gc-transition"(ptr addrspace(1) %1), "gc-live"(ptr addrspace(1) %0, ptr addrspace(1) %1) ]
; LLVM-NEXT: call zeroext i1 @llvm.experimental.gc.result.i1
; LLVM-NEXT: @llvm.experimental.gc.relocate.p1(token %{{.*}}, i32 0, i32 1)
define ptr addrspace(1) @every_part(ptr addrspace(1) %base, ptr addrspace(1) %field, i8 %tag) gc "coreclr" {
  %token = call fastcc token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 42, i32 8, ptr elementtype(i1 (i8)) @test, i32 1, i32 1, i8 signext %tag, i32 0, i32 0) [ "deopt"(i8 %tag), "gc-transition"(ptr addrspace(1) %field), "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %field) ]
  %answer = call zeroext i1 @llvm.experimental.gc.result.i1(token %token)
  %moved = call nonnull align 8 ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
  %chosen = select i1 %answer, ptr addrspace(1) %moved, ptr addrspace(1) null
  ret ptr addrspace(1) %chosen
}

; CHECK-LABEL: @both_edges(
; CHECK: %[[T:.*]] = gc.invoke %arg1() live(%arg0 : !llvm.ptr<1>) to
; CHECK: gc.relocate %[[T]]
; CHECK: %[[PAD:.*]] = gc.landingpad %[[T]] cleanup
; CHECK-NEXT: gc.relocate %[[PAD]]
; LLVM-LABEL: @both_edges(
; LLVM: %[[PAD:.*]] = landingpad token
; LLVM: @llvm.experimental.gc.relocate.p1(token %[[PAD]], i32 0, i32 0)
define ptr addrspace(1) @both_edges(ptr addrspace(1) %object, ptr %code) gc "coreclr" personality ptr @handler {
  %token = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) %code, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object) ]
    to label %returned unwind label %threw
returned:
  %after = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  ret ptr addrspace(1) %after
threw:
  %pad = landingpad token cleanup
  %caught = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 0, i32 0)
  ret ptr addrspace(1) %caught
}

; CHECK-LABEL: @successors_with_phis(
; CHECK: gc.invoke @work() to ^[[MIDDLE:bb[0-9]+]] unwind
; CHECK: ^[[MIDDLE]]:
; CHECK-NEXT: llvm.br ^{{.*}}(%arg0 : i32)
; CHECK: gc.landingpad
; CHECK-NEXT: llvm.br ^{{.*}}(%arg1 : i32)
define i32 @successors_with_phis(i32 %good, i32 %bad) gc "coreclr" personality ptr @handler {
start:
  %token = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @work, i32 0, i32 0, i32 0, i32 0)
    to label %done unwind label %threw
threw:
  %code = phi i32 [ %bad, %start ]
  %pad = landingpad token cleanup
  br label %done
done:
  %status = phi i32 [ %good, %start ], [ %code, %threw ]
  ret i32 %status
}

; The dialect has no place for the bundle.
; CHECK-LABEL: @foreign_bundle_stays_lowered(
; CHECK: llvm.call @llvm.experimental.gc.statepoint.p0({{.*}}"own"()
; CHECK: llvm.call @llvm.experimental.gc.relocate.p1
; LLVM-LABEL: @foreign_bundle_stays_lowered(
; LLVM-NEXT: [ "gc-live"(ptr addrspace(1) %0), "own"() ]
define ptr addrspace(1) @foreign_bundle_stays_lowered(ptr addrspace(1) %object) gc "coreclr" {
  ; expected-warning @+1 {{the gc dialect cannot express this statepoint}}
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @work, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object), "own"() ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  ret ptr addrspace(1) %moved
}
