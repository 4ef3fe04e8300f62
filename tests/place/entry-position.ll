; Under LLVM's strategies the entry poll goes where LLVM's does.
;
; RUN: gc-mlir-opt %s --gc-place-safepoints | FileCheck %s --implicit-check-not=gc.poll
; RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --emit=llvm | opt -disable-output

declare void @work()
declare void @leaf() "gc-leaf-function"
define void @gc.safepoint_poll() {
  %asked = load volatile i1, ptr @work
  br i1 %asked, label %stop, label %done
stop:
  call void @work()
  br label %done
done:
  ret void
}

; CHECK-LABEL: @waits_through_straight_blocks_and_intrinsics
; CHECK: llvm.intr.ctpop
; CHECK-NEXT: gc.poll
; CHECK-NEXT: llvm.call @leaf
define void @waits_through_straight_blocks_and_intrinsics(i8 %bits) gc "coreclr" {
  br label %second
second:
  br label %third
third:
  call i8 @llvm.ctpop.i8(i8 %bits)
  call void @leaf()
  ret void
}

; CHECK-LABEL: @stops_at_a_choice
; CHECK: gc.poll
; CHECK-NEXT: llvm.cond_br
define void @stops_at_a_choice(i1 %choice) gc "coreclr" {
  br i1 %choice, label %one, label %other
one:
  ret void
other:
  ret void
}

; CHECK-LABEL: @stops_ahead_of_a_loop
; CHECK-NEXT: gc.poll
; CHECK-NEXT: llvm.br
define void @stops_ahead_of_a_loop() gc "coreclr" {
  br label %loop
loop:
  call void @work()
  br label %loop
}

; CHECK-LABEL: @follows_the_escape
; CHECK: llvm.call @llvm.localescape
; CHECK-NEXT: gc.poll
; CHECK-NEXT: gc.statepoint @work
define void @follows_the_escape() gc "coreclr" {
  call void @work()
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}
