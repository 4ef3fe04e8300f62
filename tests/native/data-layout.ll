; LLVM IR that states no data layout is read under the target's, as text and as bitcode.
;
; RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
; RUN: llvm-as %s -o %t.bc && native %t.bc %S/inputs/print.c | FileCheck %s --match-full-lines
;
; RUN: { echo 'target datalayout = "e-p:32:32"'; cat %s; } > %t.ll
; RUN: status 1 gc-mlir build -c %t.ll -o %t.o 2>&1 | FileCheck %s --check-prefix=OTHER
; OTHER: error: {{.*}}the data layout says p:32:32
;
; That of another target is left alone.
; RUN: { echo 'target triple = "aarch64-linux-gnu"'; cat %s; } > %t.ll
; RUN: gc-mlir-opt %t.ll --emit=llvm -o %t.out && not grep -q datalayout %t.out

declare void @print(i64)
@size = constant i64 ptrtoint (ptr getelementptr ({ i8, x86_fp80 }, ptr null, i64 1) to i64)

; CHECK: 32
; CHECK-NEXT: 8
define void @main() gc "statepoint-example" {
  %size = load i64, ptr @size
  call void @print(i64 %size)
  call void @print(i64 ptrtoint (ptr getelementptr ({ i16, i64 }, ptr null, i64 0, i32 1) to i64))
  ret void
}
