; To the front end a leaf may always give the same object. Its address changes all the same.
;
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   native %s %S/inputs/print.c %S/inputs/singleton.c --strategy=$strategy | FileCheck %s --match-full-lines; \
; RUN: done
; CHECK-COUNT-6: 42

@layout = constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
declare void @gc_mlir_collect()
declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @print(i64)
declare void @set_singleton(ptr addrspace(1)) "gc-leaf-function"
declare ptr addrspace(1) @singleton() memory(none) nounwind willreturn speculatable "gc-leaf-function"

declare ptr addrspace(1) @or_singleton(ptr addrspace(1)) memory(none) nounwind willreturn "gc-leaf-function"

define void @show(ptr addrspace(1) %box) noinline {
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  call void @gc_mlir_collect()
  ret void
}

define void @use(ptr %indirect) noinline {
  %first = call ptr addrspace(1) @singleton()
  call void @show(ptr addrspace(1) %first)
  %second = call ptr addrspace(1) @singleton()
  call void @show(ptr addrspace(1) %second)
  %third = call ptr addrspace(1) %indirect() memory(none) nounwind willreturn "gc-leaf-function"
  call void @show(ptr addrspace(1) %third)
  %fourth = call ptr addrspace(1) %indirect() memory(none) nounwind willreturn "gc-leaf-function"
  call void @show(ptr addrspace(1) %fourth)
  ; Null is never relocated, so these two have equal arguments.
  %fifth = call ptr addrspace(1) @or_singleton(ptr addrspace(1) null)
  call void @show(ptr addrspace(1) %fifth)
  %sixth = call ptr addrspace(1) @or_singleton(ptr addrspace(1) null)
  call void @show(ptr addrspace(1) %sixth)
  ret void
}

define void @main() {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 42, ptr addrspace(1) %field
  call void @set_singleton(ptr addrspace(1) %box)
  call void @use(ptr @singleton)
  ret void
}
