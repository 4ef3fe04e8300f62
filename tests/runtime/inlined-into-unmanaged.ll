; A function without a strategy needs no maps, though LLVM has inlined a statepoint into it.
;
; RUN: gc-mlir build -c %s -o %t.o
; RUN: gc-mlir maps %t.o | grep ' main+' >/dev/null
; RUN: native %s tests/native/inputs/print.c | grep -qx 42

declare void @gc_mlir_collect()
declare void @print(i64)

define internal void @managed() gc "statepoint-example" {
  call void @gc_mlir_collect()
  ret void
}

define i32 @main() {
  call void @managed()
  call void @gc_mlir_collect()
  call void @print(i64 42)
  ret i32 0
}
