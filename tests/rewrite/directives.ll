; What a call says about its statepoint: ids, patch bytes, deopt state, transitions and attributes.
;
; RUN: gc-mlir-opt %s --gc-rewrite --emit=llvm | FileCheck %s
; RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry --emit=llvm -o %t.ll
; RUN: FileCheck %s --check-prefix=PENDING < %t.ll
; RUN: gc-mlir-opt %t.ll --gc-rewrite --emit=llvm | FileCheck %s

declare void @work()
declare void @eager() "deopt-lowering"="live-in"
declare cc 200 signext i8 @odd(i8 zeroext)
declare void @log(ptr, ...)

; CHECK-LABEL: @directives(
; CHECK: statepoint.p0(i64 -1, i32 12, ptr elementtype(void ()) @work, i32 0, i32 0, i32 0, i32 0) #[[COLD:[0-9]*]]
; CHECK: @eager, i32 0, i32 2, i32 0, i32 0){{.*}} [ "deopt"(i32 1) ]
; CHECK: @eager, i32 0, i32 0, i32 0, i32 0){{.*}} [ "deopt"() ]
; CHECK: @work, i32 0, i32 1, i32 0, i32 0) [ "gc-transition"(i32 5) ]
; CHECK: call cc200 token {{.*}} @odd, i32 1, i32 0, i8 zeroext 3,
; CHECK-NEXT: call signext i8 @llvm.experimental.gc.result
; CHECK: ptr elementtype(void (ptr, ...)) @log, i32 2,
; CHECK: call void @work() #
; PENDING: call void @work() #[[ID:[0-9]*]]
define i8 @directives() gc "coreclr" {
  call void @work() cold nofree "statepoint-id"="18446744073709551615" "statepoint-num-patch-bytes"="12"
  call void @eager() ["deopt"(i32 1)]
  call void @eager() "deopt-lowering"="live-through" ["deopt"()]
  call void @work() ["gc-transition"(i32 5)]
  %result = call cc 200 signext i8 @odd(i8 zeroext 3)
  call void (ptr, ...) @log(ptr null, i32 1)
  call void @work() "gc-leaf-function"
  ret i8 %result
}

; The pointer is computed again for the second call, and it is that copy whose base is recorded.
; CHECK-LABEL: @derived_pointer_in_the_state(
; CHECK: %[[OBJECT:.*]] = call {{.*}}gc.relocate
; CHECK-NEXT: %[[FIELD:.*]] = getelementptr i8, ptr addrspace(1) %[[OBJECT]], i{{.*}} 8
; CHECK-NEXT: %[[PINNED:.*]] = call ptr addrspace(1) asm "", "=r,0"(ptr addrspace(1) %[[FIELD]])
; CHECK-NEXT: [ "deopt"(ptr addrspace(1) %[[PINNED]]), "gc-live"(ptr addrspace(1) %[[OBJECT]], ptr addrspace(1) %[[PINNED]]) ]
; CHECK: %[[MOVED:.*]] = call {{.*}}gc.relocate.p1(token %{{.*}}, i32 0, i32 1)
; CHECK-NEXT: asm sideeffect "", "r"(ptr addrspace(1) %[[MOVED]])
define void @derived_pointer_in_the_state(ptr addrspace(1) %object) gc "coreclr" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  call void @work()
  call void @work() ["deopt"(ptr addrspace(1) %field)]
  ret void
}

; CHECK: attributes #[[COLD]] = { cold }
; PENDING: attributes #[[ID]] = { cold "statepoint-id"="18446744073709551615" "statepoint-num-patch-bytes"="12" }
