; The gc ops and attributes that the import makes do not put other functions under a strategy.
;
; RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry --gc-rewrite --emit=llvm | FileCheck %s

declare void @work()

define void @managed() gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @work, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; CHECK: define void @native() {
; CHECK-NEXT: call void @work() #
; CHECK-NEXT: ret void
define void @native() {
  call void @work() "own"
  ret void
}
