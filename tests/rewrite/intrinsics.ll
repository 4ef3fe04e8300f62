; The intrinsics that may collect become statepoints of the runtime's functions.
;
; RUN: gc-mlir-opt %s --warnings-as-errors --gc-rewrite --emit=llvm -o %t && FileCheck %s < %t
; RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry --gc-rewrite --emit=llvm | diff %t -
; RUN: gc-mlir-opt %s --gc-rewrite=require-deopt --emit=llvm | FileCheck %s --check-prefix=REQUIRED
; RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry --gc-rewrite=require-deopt --emit=llvm \
; RUN:   | FileCheck %s --check-prefix=REQUIRED

declare i64 @llvm.experimental.deoptimize.i64(...)

; CHECK-LABEL: @two_ways_to_give_up(
; CHECK: statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void (i32)) @__llvm_deoptimize, i32 1, i32 0, i32 9, i32 0, i32 0) [ "deopt"(i32 1) ]
; CHECK-NEXT: unreachable
; CHECK: statepoint.p0(i64 4, i32 0, ptr elementtype(void ()) @__llvm_deoptimize, {{.*}} [ "deopt"(ptr addrspace(1) %1), "gc-live"(ptr addrspace(1) %1) ]
; CHECK-NEXT: gc.relocate
; CHECK-NEXT: unreachable
define i64 @two_ways_to_give_up(i1 %which, ptr addrspace(1) %object) gc "coreclr" {
  br i1 %which, label %left, label %right
left:
  %one = call i64 (...) @llvm.experimental.deoptimize.i64(i32 9) ["deopt"(i32 1)]
  ret i64 %one
right:
  %two = call i64 (...) @llvm.experimental.deoptimize.i64() "statepoint-id"="4" ["deopt"(ptr addrspace(1) %object)]
  ret i64 %two
}

; CHECK-LABEL: @copies(
; CHECK: %[[FIELD:.*]] = getelementptr
; CHECK-NEXT: %[[ADDRESS:.*]] = ptrtoint ptr addrspace(1) %[[FIELD]]
; CHECK-NEXT: %[[START:.*]] = ptrtoint ptr addrspace(1) %0
; CHECK-NEXT: %[[OFFSET:.*]] = sub i64 %[[ADDRESS]], %[[START]]
; CHECK: @__llvm_memmove_element_unordered_atomic_safepoint_4, i32 5, i32 0, ptr addrspace(1) %0, i64 %[[OFFSET]], ptr addrspace(1) %1, i64 %{{.*}}, i32 64, i32 0, i32 0) [ "deopt"()
; CHECK: @__llvm_memcpy_element_unordered_atomic_safepoint_8, i32 5,
; CHECK: call void @llvm.memcpy.element.unordered.atomic{{.*}} i32 16, i32 2)
; REQUIRED-LABEL: @copies(
; REQUIRED: @__llvm_memmove_element_unordered_atomic_safepoint_4
; REQUIRED: call void @llvm.memcpy.element.unordered.atomic{{.*}} i32 32, i32 8)
; REQUIRED-NEXT: call void @llvm.memcpy.element.unordered.atomic{{.*}} i32 16, i32 2)
define void @copies(ptr addrspace(1) %to, ptr addrspace(1) %from) gc "coreclr" {
  %field = getelementptr i8, ptr addrspace(1) %to, i64 16
  call void @llvm.memmove.element.unordered.atomic.p1.p1.i32(ptr addrspace(1) align 8 %field, ptr addrspace(1) align 8 %from, i32 64, i32 4) ["deopt"()]
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i32(ptr addrspace(1) align 8 %to, ptr addrspace(1) align 8 %from, i32 32, i32 8)
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i32(ptr addrspace(1) align 8 %to, ptr addrspace(1) align 8 %from, i32 16, i32 2) "gc-leaf-function"
  ret void
}
