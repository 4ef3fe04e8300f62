; An object has numbers at bytes 8 and 16, and four references from byte 24.
@layout = private constant [9 x i32]
  [i32 1, i32 56, i32 0, i32 0, i32 4, i32 24, i32 32, i32 40, i32 48], align 8
@one = external global i64

declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()

; A new object refers to itself, so that no field is ever null.
define internal ptr addrspace(1) @make(i64 %number) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %first = getelementptr i8, ptr addrspace(1) %object, i64 8
  store i64 %number, ptr addrspace(1) %first, align 8
  %a = getelementptr i8, ptr addrspace(1) %object, i64 24
  store ptr addrspace(1) %object, ptr addrspace(1) %a, align 8
  %b = getelementptr i8, ptr addrspace(1) %object, i64 32
  store ptr addrspace(1) %object, ptr addrspace(1) %b, align 8
  %c = getelementptr i8, ptr addrspace(1) %object, i64 40
  store ptr addrspace(1) %object, ptr addrspace(1) %c, align 8
  %d = getelementptr i8, ptr addrspace(1) %object, i64 48
  store ptr addrspace(1) %object, ptr addrspace(1) %d, align 8
  ret ptr addrspace(1) %object
}
