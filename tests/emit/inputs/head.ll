; With many copies of link.ll behind it, this makes a module that is compiled in parts.
$shared = comdat any

@layout = internal constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
@0 = private unnamed_addr constant [9 x i8] c"%ld %ld\0A\00"
@calls = internal thread_local global i64 0
@start = internal global i64 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @construct, ptr null }]

declare ptr addrspace(1) @gc_mlir_allocate_slow(i64)
declare void @gc_mlir_collect()
declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)

define internal void @construct() {
  %old = load volatile i64, ptr @start
  %new = add i64 %old, 1000
  store i64 %new, ptr @start
  ret void
}

define internal void @count() "gc-leaf-function" {
  %old = load i64, ptr @calls
  %new = add i64 %old, 1
  store i64 %new, ptr @calls
  ret void
}

define linkonce_odr ptr addrspace(1) @shared(ptr addrspace(1) %box) noinline comdat gc "gc-mlir" {
  call void @gc_mlir_collect()
  ret ptr addrspace(1) %box
}

define i32 @main() gc "gc-mlir" {
  %box = call ptr addrspace(1) @gc_mlir_allocate_slow(i64 16)
  store ptr @layout, ptr addrspace(1) %box
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %start = load i64, ptr @start
  store i64 %start, ptr addrspace(1) %field
  call void @link0(ptr addrspace(1) %box)
  %sum = load i64, ptr addrspace(1) %field
  call void @report(i64 %sum)
  ret i32 0
}
