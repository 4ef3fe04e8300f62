
; Boxes of one number, and arrays of references. Tests append this to themselves.

@box_layout = private constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
@array_layout = private constant [5 x i32] [i32 1, i32 16, i32 8, i32 1, i32 0], align 8

declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare void @print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %number) noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @box_layout, i64 0)
  %field = getelementptr i64, ptr addrspace(1) %box, i64 1
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define ptr addrspace(1) @old_array(i64 %length) noinline gc "gc-mlir" {
  %array = call ptr addrspace(1) @gc_mlir_allocate(ptr @array_layout, i64 %length)
  call void @gc_mlir_collect()
  ret ptr addrspace(1) %array
}

define void @show(ptr addrspace(1) %box) noinline gc "gc-mlir" {
  %field = getelementptr i64, ptr addrspace(1) %box, i64 1
  %number = load i64, ptr addrspace(1) %field
  call void @print(i64 %number)
  ret void
}
