; Stack memory with references in it is a root, which the collector updates in place and a callee may
; write: slots, structs and arrays of them, objects on the stack, and copies passed by value.
;
; RUN: native %s %S/inputs/print.c --warnings-as-errors | FileCheck %s --match-full-lines
; RUN: native %s %S/inputs/print.c --roots=relocates | FileCheck %s --match-full-lines
; RUN: native %s %S/inputs/print.c --roots=frames | FileCheck %s --match-full-lines

%mixed = type { i8, ptr addrspace(1), double, [2 x { i32, ptr addrspace(1) }] }

@layout = internal constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8

declare ptr addrspace(1) @gc_mlir_allocate_slow(i64)
declare void @gc_mlir_collect()
declare void @print(i64) "gc-leaf-function"

; The callee writes the slot, and then collects.
define void @fill(ptr %slot, i64 %value) noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @gc_mlir_allocate_slow(i64 16)
  store ptr @layout, ptr addrspace(1) %box
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %value, ptr addrspace(1) %field
  store ptr addrspace(1) %box, ptr %slot
  call void @gc_mlir_collect()
  ret void
}

define void @show(ptr %slot) gc "gc-mlir" {
  call void @gc_mlir_collect()
  %box = load ptr addrspace(1), ptr %slot
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  ret void
}

; Leaves addresses of the heap's interior where the next call's frame will be.
define void @soil() noinline gc "gc-mlir" {
  %junk = alloca [512 x i64]
  %box = call ptr addrspace(1) @gc_mlir_allocate_slow(i64 16)
  store ptr @layout, ptr addrspace(1) %box
  %address = ptrtoint ptr addrspace(1) %box to i64
  %inside = add i64 %address, 8
  br label %loop
loop:
  %i = phi i64 [0, %0], [%next, %loop]
  %word = getelementptr i64, ptr %junk, i64 %i
  store volatile i64 %inside, ptr %word
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 512
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK: 1
; CHECK-NEXT: 0
define void @one_slot() noinline gc "gc-mlir" {
  %slot = alloca ptr addrspace(1)
  %unwritten = alloca ptr addrspace(1)
  call void @fill(ptr %slot, i64 1)
  tail call void @gc_mlir_collect()
  %box = load ptr addrspace(1), ptr %slot
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  %bits = load volatile i64, ptr %unwritten
  call void @print(i64 %bits)
  ret void
}

; CHECK-NEXT: 2
; CHECK-NEXT: 3
; CHECK-NEXT: 3
; CHECK-NEXT: 2
define void @structure() noinline gc "gc-mlir" {
  %all = alloca %mixed
  %first = getelementptr %mixed, ptr %all, i32 0, i32 1
  %last = getelementptr %mixed, ptr %all, i32 0, i32 3, i32 1, i32 1
  call void @fill(ptr %first, i64 2)
  call void @fill(ptr %last, i64 3)
  call void @show(ptr %first)
  call void @show(ptr %last)
  call void @by_value(ptr byval(%mixed) %all)
  call void @show(ptr %first)
  ret void
}

define void @by_value(ptr byval(%mixed) %copy) noinline gc "gc-mlir" {
  %last = getelementptr %mixed, ptr %copy, i32 0, i32 3, i32 1, i32 1
  call void @show(ptr %last)
  %first = getelementptr %mixed, ptr %copy, i32 0, i32 1
  call void @fill(ptr %first, i64 99)
  ret void
}

; CHECK-NEXT: 4
define void @large_array() noinline gc "gc-mlir" {
  %table = alloca [3000 x { i64, ptr addrspace(1) }]
  %last = getelementptr { i64, ptr addrspace(1) }, ptr %table, i64 2999, i32 1
  call void @fill(ptr %last, i64 4)
  call void @show(ptr %last)
  ret void
}

; Each trip has an array of its own size, which is gone before the call that ends the trip.
; CHECK-NEXT: 5
; CHECK-NEXT: 6
; CHECK-NEXT: 7
define void @variable_length(i32 %first) noinline gc "gc-mlir" {
entry:
  br label %loop
loop:
  %count = phi i32 [%first, %entry], [%next, %loop]
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca ptr addrspace(1), i32 %count
  %end = getelementptr ptr addrspace(1), ptr %array, i32 %count
  %last = getelementptr ptr addrspace(1), ptr %end, i64 -1
  %value = zext i32 %count to i64
  call void @fill(ptr %last, i64 %value)
  call void @show(ptr %last)
  call void @llvm.stackrestore.p0(ptr %saved)
  call void @soil()
  %next = add i32 %count, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The back end may give the first two one place. The third starts its life on one path only.
; CHECK-NEXT: 8
; CHECK-NEXT: 9
; CHECK-NEXT: 8
define void @lifetimes(i1 %flag) noinline gc "gc-mlir" {
  %references = alloca [4 x ptr addrspace(1)]
  %numbers = alloca [4 x i64]
  %sometimes = alloca ptr addrspace(1)
  call void @llvm.lifetime.start.p0(ptr %references)
  call void @fill(ptr %references, i64 8)
  call void @show(ptr %references)
  call void @llvm.lifetime.end.p0(ptr %references)
  call void @llvm.lifetime.start.p0(ptr %numbers)
  store volatile i64 8, ptr %numbers
  call void @gc_mlir_collect()
  call void @llvm.lifetime.end.p0(ptr %numbers)
  br i1 %flag, label %start, label %join
start:
  call void @llvm.lifetime.start.p0(ptr %sometimes)
  call void @fill(ptr %sometimes, i64 9)
  br label %join
join:
  call void @gc_mlir_collect()
  br i1 %flag, label %use, label %done
use:
  call void @show(ptr %sometimes)
  call void @llvm.lifetime.end.p0(ptr %sometimes)
  br label %done
done:
  ret void
}

; CHECK-NEXT: 10
; CHECK-NEXT: 11
define void @object_on_the_stack() noinline gc "gc-mlir" {
  %object = alloca { ptr, i64, ptr addrspace(1) }, addrspace(1)
  %slot = alloca ptr addrspace(1)
  call void @llvm.lifetime.start.p1(ptr addrspace(1) %object)
  call void @fill(ptr %slot, i64 11)
  %box = load ptr addrspace(1), ptr %slot
  %number = getelementptr i8, ptr addrspace(1) %object, i64 8
  %field = getelementptr i8, ptr addrspace(1) %object, i64 16
  store i64 10, ptr addrspace(1) %number
  store ptr addrspace(1) %box, ptr addrspace(1) %field
  store ptr addrspace(1) %object, ptr %slot
  call void @show(ptr %slot)
  %moved = load ptr addrspace(1), ptr addrspace(1) %field
  store ptr addrspace(1) %moved, ptr %slot
  call void @show(ptr %slot)
  call void @llvm.lifetime.end.p1(ptr addrspace(1) %object)
  ret void
}

define i32 @main(i32 %one) gc "gc-mlir" {
  call void @soil()
  call void @one_slot()
  call void @soil()
  call void @structure()
  call void @soil()
  call void @large_array()
  %five = add i32 %one, 4
  call void @variable_length(i32 %five)
  %flag = icmp eq i32 %one, 1
  call void @lifetimes(i1 %flag)
  call void @soil()
  call void @lifetimes(i1 false)
  call void @object_on_the_stack()
  ret i32 0
}
