; A tail call may pass more or fewer stack arguments than its function got, or other ones in the same
; places. The frames behind it keep their roots, whether they are managed or not.
;
; RUN: sed 's/ tailcc / swifttailcc /g; s/ptr %context/ptr swiftasync %context/' %s >%t.swift.ll
; RUN: sed 's/ musttail / tail /' %s >%t.tail.ll
; RUN: for file in %s %t.swift.ll %t.tail.ll; do for strategy in gc-mlir statepoint-example; do \
; RUN:   sed "s/STRATEGY/$strategy/" $file >%t.ll; \
; RUN:   native %t.ll %S/inputs/print.c | paste -s | grep -x '2.9.1.3.4.9.1.2.9.1'; \
; RUN: done; done

@layout = constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare void @print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %value) noinline gc "STRATEGY" {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %value, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) noinline gc "STRATEGY" {
  call void @gc_mlir_collect()
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  ret void
}

define tailcc void @wide(i64, i64, i64, i64, i64, i64, i64, i64, i64 %last, ptr addrspace(1) %box, ptr %context) noinline "frame-pointer"="all" gc "STRATEGY" {
  call void @show(ptr addrspace(1) %box)
  call void @print(i64 %last)
  ret void
}

define tailcc void @narrow(ptr addrspace(1) %box) noinline gc "STRATEGY" {
  call void @show(ptr addrspace(1) %box)
  ret void
}

define tailcc void @widens(i64 %value, ptr %context) noinline gc "STRATEGY" {
  %box = call ptr addrspace(1) @box(i64 %value)
  call void @gc_mlir_collect()
  musttail call tailcc void @wide(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, ptr addrspace(1) %box, ptr %context)
  ret void
}

define tailcc void @narrows(i64, i64, i64, i64, i64, i64, i64, i64, i64, ptr addrspace(1) %box) noinline gc "STRATEGY" {
  musttail call tailcc void @narrow(ptr addrspace(1) %box)
  ret void
}

define tailcc void @forwards(i64, i64, i64, i64, i64, i64, i64, i64, i64, ptr addrspace(1) %box, ptr %context) noinline gc "STRATEGY" {
  call void @gc_mlir_collect()
  musttail call tailcc void @wide(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, ptr addrspace(1) %box, ptr %context)
  ret void
}

define void @unmanaged(ptr %context) noinline {
  call tailcc void @widens(i64 2, ptr %context)
  ret void
}

define i32 @main() gc "STRATEGY" {
  %context = alloca i64, align 64
  %kept = call ptr addrspace(1) @box(i64 1)
  call tailcc void @widens(i64 2, ptr %context)
  call void @show(ptr addrspace(1) %kept)
  %three = call ptr addrspace(1) @box(i64 3)
  call tailcc void @narrows(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, ptr addrspace(1) %three)
  %four = call ptr addrspace(1) @box(i64 4)
  call tailcc void @forwards(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, ptr addrspace(1) %four, ptr %context)
  call void @show(ptr addrspace(1) %kept)
  call void @unmanaged(ptr %context)
  call void @show(ptr addrspace(1) %kept)
  ret i32 0
}
