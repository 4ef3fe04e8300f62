; The collector writes a caller's stack memory, whatever a callee's parameter claims about it.
;
; RUN: on_each_collector %s %S/inputs/print.c --strategy=gc-mlir | FileCheck %s --match-full-lines
; RUN: gc-mlir-opt %s --gc-prepare=strategy=gc-mlir --gc-rewrite | grep '@numbers(.*llvm.noalias'

%pair = type { ptr addrspace(1), ptr addrspace(1) }
@layout = constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
declare void @gc_mlir_collect()
declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @print(i64)

define void @show(ptr addrspace(1) %box) noinline {
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  ret void
}

define void @twins(ptr noalias sret(%pair) %result) noinline {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 42, ptr addrspace(1) %field
  store ptr addrspace(1) %box, ptr %result
  call void @gc_mlir_collect()
  %moved = load ptr addrspace(1), ptr %result
  %second = getelementptr i8, ptr %result, i64 8
  store ptr addrspace(1) %moved, ptr %second
  ret void
}

define internal ptr addrspace(1) @first(ptr %pair) "gc-leaf-function" {
  %box = load ptr addrspace(1), ptr %pair
  ret ptr addrspace(1) %box
}

define void @twice(ptr noalias readonly captures(none) %pair) noinline {
  %before = call ptr addrspace(1) @first(ptr %pair)
  call void @show(ptr addrspace(1) %before)
  call void @gc_mlir_collect()
  %after = call ptr addrspace(1) @first(ptr %pair)
  call void @show(ptr addrspace(1) %after)
  ret void
}

define void @numbers(ptr noalias %words) {
  %second = getelementptr i64, ptr %words, i64 1
  %word = load i64, ptr %words
  call void @gc_mlir_collect()
  store i64 %word, ptr %second
  ret void
}

; CHECK-COUNT-3: 42
define void @main() {
  %pair = alloca %pair
  call void @twins(ptr sret(%pair) %pair)
  %second = getelementptr i8, ptr %pair, i64 8
  %box = load ptr addrspace(1), ptr %second
  call void @show(ptr addrspace(1) %box)
  call void @twice(ptr %pair)
  ret void
}
