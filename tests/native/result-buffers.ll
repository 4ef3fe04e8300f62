; A result that is returned through memory reaches its object, though that moves during the call.
;
; RUN: on_each_collector %s %S/inputs/print.c $(cxx_library) --strategy=gc-mlir | FileCheck %s --match-full-lines
; RUN: native %s %S/inputs/print.c $(cxx_library) --strategy=statepoint-example | FileCheck %s --match-full-lines

@layout = constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare void @print(i64)

define ptr addrspace(1) @box(i64 %value) noinline {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %value, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) noinline {
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  ret void
}

declare i32 @__gxx_personality_v0(...)
@numbers = constant [5 x i32] [i32 1, i32 32, i32 0, i32 0, i32 0], align 8
@holder = constant [6 x i32] [i32 1, i32 16, i32 0, i32 0, i32 1, i32 8], align 8

; It leaves the middle one as it is.
define void @make_numbers(ptr sret([3 x i64]) %result) noinline {
  store i64 1, ptr %result
  call void @gc_mlir_collect()
  %last = getelementptr i64, ptr %result, i64 2
  store i64 3, ptr %last
  ret void
}

define void @make_reference(ptr sret(ptr addrspace(1)) %result) noinline {
  call void @gc_mlir_collect()
  %young = call ptr addrspace(1) @box(i64 4)
  store ptr addrspace(1) %young, ptr %result
  ret void
}

; CHECK: 1
; CHECK-NEXT: 2
; CHECK-NEXT: 3
; CHECK-NEXT: 4
define void @main() personality ptr @__gxx_personality_v0 {
  %object = call ptr addrspace(1) @gc_mlir_allocate(ptr @numbers, i64 0)
  %middle = getelementptr i8, ptr addrspace(1) %object, i64 16
  store i64 2, ptr addrspace(1) %middle
  %raw = addrspacecast ptr addrspace(1) %object to ptr
  %buffer = getelementptr i8, ptr %raw, i64 8
  invoke void @make_numbers(ptr sret([3 x i64]) %buffer) to label %returned unwind label %pad
returned:
  call void @show(ptr addrspace(1) %object)
  %second = load i64, ptr addrspace(1) %middle
  call void @print(i64 %second)
  %last = getelementptr i8, ptr addrspace(1) %object, i64 24
  %third = load i64, ptr addrspace(1) %last
  call void @print(i64 %third)

  %old = call ptr addrspace(1) @gc_mlir_allocate(ptr @holder, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %old, i64 8
  %slot = addrspacecast ptr addrspace(1) %field to ptr
  call void @make_reference(ptr sret(ptr addrspace(1)) %slot)
  call ptr addrspace(1) @box(i64 0)
  call ptr addrspace(1) @box(i64 0)
  %young = load ptr addrspace(1), ptr addrspace(1) %field
  call void @show(ptr addrspace(1) %young)
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
