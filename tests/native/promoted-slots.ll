; Slots that upstream's promotion would get wrong, and roots of odd shapes.
;
; RUN: cat %s %S/inputs/boxes.ll > %t.ll
; RUN: on_each_collector %t.ll %S/inputs/print.c --strategy=statepoint-example | FileCheck %s --match-full-lines

; CHECK: 1
define void @copied_to_the_heap() noinline gc "gc-mlir" {
  %slot = alloca [1 x ptr addrspace(1)]
  %array = call ptr addrspace(1) @old_array(i64 1)
  %box = call ptr addrspace(1) @box(i64 1)
  %whole = insertvalue [1 x ptr addrspace(1)] poison, ptr addrspace(1) %box, 0
  store [1 x ptr addrspace(1)] %whole, ptr %slot
  %element = getelementptr i8, ptr addrspace(1) %array, i64 16
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %element, ptr %slot, i64 8, i1 false)
  call ptr addrspace(1) @box(i64 0)
  call ptr addrspace(1) @box(i64 0)
  %later = load ptr addrspace(1), ptr addrspace(1) %element
  call void @show(ptr addrspace(1) %later)
  ret void
}

; CHECK-NEXT: 2
define void @padded() noinline gc "gc-mlir" {
  %numbers = alloca [2 x x86_fp80]
  %source = alloca [2 x x86_fp80]
  store volatile [2 x x86_fp80] [x86_fp80 0xK00000000000000000000, x86_fp80 0xK40008000000000000000], ptr %source
  call void @llvm.memcpy.p0.p0.i64(ptr %numbers, ptr %source, i64 32, i1 false)
  %second = getelementptr [2 x x86_fp80], ptr %numbers, i64 0, i64 1
  %number = load x86_fp80, ptr %second
  %whole = fptosi x86_fp80 %number to i64
  call void @print(i64 %whole)
  ret void
}

define void @take(ptr byval({ ptr addrspace(1) }) align 8 %copy) noinline gc "gc-mlir" {
  call void @gc_mlir_collect()
  %box = load ptr addrspace(1), ptr %copy
  call void @show(ptr addrspace(1) %box)
  ret void
}

; CHECK-NEXT: 3
; CHECK-NEXT: 3
define void @stored_whole() noinline gc "gc-mlir" {
  %pair = alloca { double, ptr addrspace(1) }
  %box = call ptr addrspace(1) @box(i64 3)
  %whole = insertvalue { double, ptr addrspace(1) } zeroinitializer, ptr addrspace(1) %box, 1
  store { double, ptr addrspace(1) } %whole, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 8
  call void @take(ptr byval({ ptr addrspace(1) }) align 8 %second)
  %again = load { double, ptr addrspace(1) }, ptr %pair
  %later = extractvalue { double, ptr addrspace(1) } %again, 1
  call void @show(ptr addrspace(1) %later)
  ret void
}

; CHECK-NEXT: 4
define void @chosen_as_a_number(i1 %choice) noinline gc "gc-mlir" {
  %slot = alloca i64
  %box = call ptr addrspace(1) @box(i64 4)
  %address = ptrtoint ptr addrspace(1) %box to i64
  %either = select i1 %choice, i64 %address, i64 0
  store i64 %either, ptr %slot
  call void @gc_mlir_collect()
  %later = load ptr addrspace(1), ptr %slot
  call void @show(ptr addrspace(1) %later)
  ret void
}

define i32 @main() gc "gc-mlir" {
  call void @copied_to_the_heap()
  call void @padded()
  call void @stored_whole()
  call void @chosen_as_a_number(i1 true)
  ret i32 0
}
