; A distance from a pinned address is a number, which may outlive the pin.
;
; RUN: native %s %S/inputs/print.c --strategy=gc-mlir --warnings-as-errors | FileCheck %s --match-full-lines
; CHECK: 9
; CHECK-NEXT: 108

@layout = private constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8

declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare void @print(i64) "gc-leaf-function"

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i64, ptr addrspace(1) %box, i64 1
  store i64 9, ptr addrspace(1) %field
  %end = ptrtoint ptr addrspace(1) %field to i64
  call void @gc_mlir_collect()
  %raw = inttoptr i64 %end to ptr
  %value = load i64, ptr %raw
  call void @print(i64 %value)
  %start = ptrtoint ptr addrspace(1) %box to i64
  %past = add i64 %end, 100
  %distance = sub i64 %past, %start
  call void @gc_mlir_collect()
  call void @print(i64 %distance)
  ret i32 0
}
