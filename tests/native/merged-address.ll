; LLVM's casts of a reference are pure, so early-cse leaves one for both sides of a collection. Its
; object is pinned, and the address is read again for a collector that cannot pin.
;
; RUN: opt -S -passes=early-cse %s -o %t.ll && test "$(grep -c ptrtoint %t.ll)" = 1
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   native %t.ll %S/inputs/print.c --strategy=$strategy --warnings-as-errors \
; RUN:     | FileCheck %s --match-full-lines; \
; RUN: done
; RUN: native %s %S/inputs/print.c --strategy=gc-mlir --warnings-as-errors | FileCheck %s --match-full-lines
; RUN: sed 's/gc_mlir_/own_/' %t.ll | gc-mlir-opt --gc-rewrite --gc-verify | grep -c llvm.ptrtoint | grep -x 2
; CHECK-COUNT-2: 9

@layout = private constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8

declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare void @print(i64) "gc-leaf-function"

define void @print_field(i64 %address) noinline "gc-leaf-function" {
  %raw = inttoptr i64 %address to ptr
  %field = getelementptr i64, ptr %raw, i64 1
  %value = load i64, ptr %field
  call void @print(i64 %value)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i64, ptr addrspace(1) %box, i64 1
  store i64 9, ptr addrspace(1) %field
  %before = ptrtoint ptr addrspace(1) %box to i64
  call void @print_field(i64 %before)
  call void @gc_mlir_collect()
  %after = ptrtoint ptr addrspace(1) %box to i64
  call void @print_field(i64 %after)
  ret i32 0
}
