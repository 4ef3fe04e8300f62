; A variable whose type holds references is a root, and so is each thread's copy of one.
;
; RUN: cat %s %S/inputs/boxes.ll > %t.ll
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   on_each_collector %t.ll %S/inputs/print.c --strategy=$strategy --warnings-as-errors \
; RUN:     | FileCheck %s --match-full-lines; \
; RUN: done
; RUN: CC='cc -Wl,--gc-sections' native %t.ll %S/inputs/print.c | FileCheck %s --match-full-lines

@single = internal global ptr addrspace(1) null
@record = global { i32, ptr addrspace(1), [2 x ptr addrspace(1)] } zeroinitializer
@table = weak global [3 x { i64, ptr addrspace(1) }] zeroinitializer
@own = internal thread_local global ptr addrspace(1) null
@unused = external global ptr addrspace(1)
@kept = internal global i8 0
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"

declare ptr @gc_mlir_spawn(ptr, ptr addrspace(1))
declare ptr addrspace(1) @gc_mlir_join(ptr)

define void @put(ptr %place, i64 %number) noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @box(i64 %number)
  store ptr addrspace(1) %box, ptr %place
  ret void
}

define void @read_box(ptr %place) noinline gc "gc-mlir" {
  call void @gc_mlir_collect()
  %box = load ptr addrspace(1), ptr %place
  call void @show(ptr addrspace(1) %box)
  ret void
}

define ptr addrspace(1) @on_a_thread(ptr addrspace(1) %argument) gc "gc-mlir" {
  %own = call ptr @llvm.threadlocal.address.p0(ptr @own)
  call void @put(ptr %own, i64 1)
  call void @read_box(ptr %own)
  ret ptr addrspace(1) null
}

; CHECK:      1
; CHECK-NEXT: 2
; CHECK-NEXT: 3
; CHECK-NEXT: 4
; CHECK-NEXT: 5
define i32 @main() gc "gc-mlir" {
  %own = call ptr @llvm.threadlocal.address.p0(ptr @own)
  call void @put(ptr %own, i64 2)
  %box = call ptr addrspace(1) @box(i64 3)
  store ptr addrspace(1) %box, ptr @single
  call void @put(ptr getelementptr (i8, ptr @record, i64 24), i64 4)
  call void @put(ptr getelementptr (i8, ptr @table, i64 40), i64 5)
  %thread = call ptr @gc_mlir_spawn(ptr @on_a_thread, ptr addrspace(1) null)
  call ptr addrspace(1) @gc_mlir_join(ptr %thread)
  call void @read_box(ptr %own)
  %later = load ptr addrspace(1), ptr @single
  call void @show(ptr addrspace(1) %later)
  call void @read_box(ptr getelementptr (i8, ptr @record, i64 24))
  call void @read_box(ptr getelementptr (i8, ptr @table, i64 40))
  ret i32 0
}
