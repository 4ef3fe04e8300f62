; Each edge of an invoke relocates what it needs, from one live list.
;
; RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
; RUN: gc-mlir-opt %t --gc-rewrite | diff %t -
; RUN: gc-mlir-opt %t --emit=llvm | opt -passes='verify<safepoint-ir>' -disable-output
; RUN: gc-mlir-opt %s --gc-place-safepoints='no-entry no-backedge' | FileCheck %s --check-prefix=PENDING
; RUN: status 1 gc-mlir build -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=BUILT

declare i32 @personality(...)
declare ptr addrspace(1) @make()
declare void @work()
declare ptr addrspace(1) @peek() "gc-leaf-function"
declare void @use(...) "gc-leaf-function"

; CHECK-LABEL: @each_edge_its_own(
; CHECK: %[[T:.*]] = gc.invoke @work() live(%arg0, %arg2, %arg1 : {{.*}}) to ^[[NORMAL:.*]] unwind ^[[PAD:.*]] :
; CHECK-NEXT: ^[[NORMAL]]:
; CHECK-NEXT: gc.relocate %[[T]][0]
; CHECK-NEXT: gc.relocate %[[T]][2]
; CHECK-NEXT: llvm.call @use
; CHECK: ^[[PAD]]:
; CHECK-NEXT: %[[U:.*]] = gc.landingpad %[[T]] cleanup
; CHECK-NEXT: gc.relocate %[[U]][0]
; CHECK-NEXT: gc.relocate %[[U]][1]
; CHECK-NEXT: llvm.call @use
; PENDING-LABEL: @each_edge_its_own(
; PENDING: gc.invoke @work() pending to
; PENDING: gc.landingpad
; PENDING-NEXT: llvm.call @use(%arg0, %arg2)
define void @each_edge_its_own(ptr addrspace(1) %both, ptr addrspace(1) %returned, ptr addrspace(1) %thrown)
    gc "statepoint-example" personality ptr @personality {
  invoke void @work() to label %done unwind label %pad
done:
  call void (...) @use(ptr addrspace(1) %both, ptr addrspace(1) %returned)
  ret void
pad:
  %token = landingpad token cleanup
  call void (...) @use(ptr addrspace(1) %both, ptr addrspace(1) %thrown)
  ret void
}

; The first invoke's result is the base of what the second one's pad passes on.
; CHECK-LABEL: @shared_pad_is_split(
; CHECK: %[[FIRST:.*]] = gc.invoke @make() live(%arg0 :
; CHECK: %[[PAD1:[a-z_0-9]*]], %[[EXCEPTION1:.*]] = gc.landingpad %[[FIRST]] cleanup
; CHECK-NEXT: %[[OLD:.*]] = gc.relocate %[[PAD1]][0]
; CHECK-NEXT: llvm.br ^[[HANDLER:.*]](%[[OLD]], %[[EXCEPTION1]] :
; CHECK: %[[MADE:.*]] = gc.result %[[FIRST]]
; CHECK: %[[SECOND:.*]] = gc.invoke @work() live(%[[MADE]] :
; CHECK: %[[PAD2:[a-z_0-9]*]], %[[EXCEPTION2:.*]] = gc.landingpad %[[SECOND]] cleanup
; CHECK-NEXT: %[[MOVED:.*]] = gc.relocate %[[PAD2]][0]
; CHECK-NEXT: %[[FIELD:.*]] = llvm.getelementptr %[[MOVED]]
; CHECK-NEXT: llvm.br ^[[HANDLER]](%[[FIELD]], %[[EXCEPTION2]] :
; CHECK-NOT: landingpad
; CHECK: llvm.resume
define void @shared_pad_is_split(ptr addrspace(1) %object) gc "statepoint-example" personality ptr @personality {
entry:
  %made = invoke ptr addrspace(1) @make() to label %next unwind label %pad
next:
  %field = getelementptr i8, ptr addrspace(1) %made, i64 8
  invoke void @work() to label %done unwind label %pad
done:
  ret void
pad:
  %last = phi ptr addrspace(1) [%object, %entry], [%field, %next]
  %exception = landingpad {ptr, i32} cleanup
  call void (...) @use(ptr addrspace(1) %last)
  resume {ptr, i32} %exception
}

; CHECK-LABEL: @invoke_is_its_own_latch(
; CHECK: ^[[LOOP:.*]](%[[OBJECT:.*]]: !llvm.ptr<1>):
; CHECK-NEXT: %[[T:.*]] = gc.invoke @work() live(%[[OBJECT]] :
; CHECK: %[[MOVED:.*]] = gc.relocate %[[T]][0]
; CHECK-NEXT: llvm.br ^[[LOOP]](%[[MOVED]] :
define ptr addrspace(1) @invoke_is_its_own_latch(ptr addrspace(1) %object)
    gc "statepoint-example" personality ptr @personality {
  br label %loop
loop:
  invoke void @work() to label %loop unwind label %pad
pad:
  %token = landingpad token cleanup
  ret ptr addrspace(1) %object
}

; CHECK-LABEL: @leaf_stays_an_llvm_invoke(
; CHECK: %[[SEEN:.*]] = llvm.invoke @peek()
; CHECK: gc.statepoint @work() live(%[[SEEN]] :
; CHECK: llvm.landingpad
define ptr addrspace(1) @leaf_stays_an_llvm_invoke() gc "statepoint-example" personality ptr @personality {
  %seen = invoke ptr addrspace(1) @peek() to label %done unwind label %pad
done:
  call void @work()
  ret ptr addrspace(1) %seen
pad:
  %token = landingpad token cleanup
  ret ptr addrspace(1) null
}

; CHECK-LABEL: @token_is_resumed(
; CHECK: %[[PAD:[a-z_0-9]*]], %[[EXCEPTION:.*]] = gc.landingpad %{{.*}} cleanup : !llvm.token
; CHECK-NEXT: gc.relocate %[[PAD]][0]
; CHECK: llvm.resume %[[EXCEPTION]]
; BUILT: a token does not say which exception to resume
define void @token_is_resumed(ptr addrspace(1) %object) gc "statepoint-example" personality ptr @personality {
  invoke void @work() to label %done unwind label %pad
done:
  ret void
pad:
  %token = landingpad token cleanup
  call void (...) @use(ptr addrspace(1) %object)
  resume token %token
}
