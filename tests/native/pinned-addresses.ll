; An object stays where it is for as long as its address is needed outside a reference, and no longer.
;
; RUN: cat %s %S/inputs/boxes.ll > %t.ll
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   on_each_collector %t.ll %S/inputs/print.c --strategy=$strategy --warnings-as-errors \
; RUN:     | FileCheck %s --match-full-lines; \
; RUN: done
; Its lowered form says so too.
; RUN: gc-mlir-opt %t.ll --gc-pipeline --emit=llvm -o %t.lowered.ll
; RUN: COLLECTOR=semispace native %t.lowered.ll %S/inputs/print.c | FileCheck %s --match-full-lines

define void @read_later(ptr %field) noinline gc "gc-mlir" {
  call void @gc_mlir_collect()
  %number = load i64, ptr %field
  call void @print(i64 %number)
  ret void
}

; CHECK: 1
define void @passed() noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @box(i64 1)
  %raw = addrspacecast ptr addrspace(1) %box to ptr
  %field = getelementptr i8, ptr %raw, i64 8
  call void @read_later(ptr %field)
  ret void
}

; CHECK-NEXT: 2
define void @boxed_in_a_double() noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @box(i64 2)
  %address = ptrtoint ptr addrspace(1) %box to i64
  %bits = or i64 %address, -281474976710656
  %value = bitcast i64 %bits to double
  call void @gc_mlir_collect()
  %word = bitcast double %value to i64
  %low = and i64 %word, 281474976710655
  %back = inttoptr i64 %low to ptr addrspace(1)
  call void @show(ptr addrspace(1) %back)
  ret void
}

; CHECK-NEXT: 3
; CHECK-NEXT: 4
define void @merged(i1 %is_left) noinline gc "gc-mlir" {
entry:
  %variable = alloca ptr
  br i1 %is_left, label %left, label %right
left:
  %three = call ptr addrspace(1) @box(i64 3)
  %first = addrspacecast ptr addrspace(1) %three to ptr
  br label %join
right:
  %four = call ptr addrspace(1) @box(i64 4)
  %second = addrspacecast ptr addrspace(1) %four to ptr
  br label %join
join:
  %either = phi ptr [ %first, %left ], [ %second, %right ]
  store volatile ptr %either, ptr %variable
  call void @gc_mlir_collect()
  %kept = load volatile ptr, ptr %variable
  %field = getelementptr i8, ptr %kept, i64 8
  call void @read_later(ptr %field)
  ret void
}

; Each trip pins another object.
; CHECK-NEXT: 5
; CHECK-NEXT: 6
define void @in_a_loop(i64 %last) noinline gc "gc-mlir" {
entry:
  br label %loop
loop:
  %number = phi i64 [ 5, %entry ], [ %next, %loop ]
  %box = call ptr addrspace(1) @box(i64 %number)
  %inside = getelementptr i8, ptr addrspace(1) %box, i64 8
  %field = addrspacecast ptr addrspace(1) %inside to ptr
  call void @read_later(ptr %field)
  %next = add i64 %number, 1
  %more = icmp ult i64 %number, %last
  br i1 %more, label %loop, label %done
done:
  ret void
}

define ptr @field_of(ptr addrspace(1) %box) noinline gc "gc-mlir" {
  %raw = addrspacecast ptr addrspace(1) %box to ptr
  %field = getelementptr i8, ptr %raw, i64 8
  ret ptr %field
}

define void @read_through(ptr %vector) noinline gc "gc-mlir" {
  %field = load ptr, ptr %vector
  call void @read_later(ptr %field)
  ret void
}

; CHECK-NEXT: 7
define void @returned_and_stored() noinline gc "gc-mlir" {
  %vector = alloca { ptr, i64 }
  %box = call ptr addrspace(1) @box(i64 7)
  %field = call ptr @field_of(ptr addrspace(1) %box)
  store ptr %field, ptr %vector
  call void @read_through(ptr %vector)
  ret void
}

; A pointer that is computed as a number is derived, and needs no pin.
; CHECK-NEXT: 8
define void @tagged() noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @box(i64 8)
  %address = ptrtoint ptr addrspace(1) %box to i64
  %bits = or i64 %address, 4
  %tagged = inttoptr i64 %bits to ptr addrspace(1)
  call void @gc_mlir_collect()
  %field = getelementptr i8, ptr addrspace(1) %tagged, i64 4
  %number = load i64, ptr addrspace(1) %field
  call void @print(i64 %number)
  ret void
}

define void @show_rest(i64 %count, ...) noinline gc "gc-mlir" {
  %list = alloca [24 x i8], align 16
  call void @llvm.va_start.p0(ptr %list)
  call void @gc_mlir_collect()
  %box = va_arg ptr %list, ptr addrspace(1)
  call void @llvm.va_end.p0(ptr %list)
  call void @show(ptr addrspace(1) %box)
  ret void
}

; CHECK-NEXT: 10
define void @variadic() noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @box(i64 10)
  call void (i64, ...) @show_rest(i64 1, ptr addrspace(1) %box)
  ret void
}

declare ptr @gc_mlir_weak(ptr addrspace(1)) "gc-leaf-function"
declare ptr addrspace(1) @gc_mlir_get(ptr) "gc-leaf-function"

; CHECK-NEXT: 9
; CHECK-NEXT: 1
define void @let_go() noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @box(i64 9)
  %weak = call ptr @gc_mlir_weak(ptr addrspace(1) %box)
  %field = call ptr @field_of(ptr addrspace(1) %box)
  call void @read_later(ptr %field)
  call void @gc_mlir_collect()
  %left = call ptr addrspace(1) @gc_mlir_get(ptr %weak)
  %is_gone = icmp eq ptr addrspace(1) %left, null
  %answer = zext i1 %is_gone to i64
  call void @print(i64 %answer)
  ret void
}

define i32 @main(i32 %argc) gc "gc-mlir" {
  %one = zext i32 %argc to i64
  %six = add i64 %one, 5
  call void @passed()
  call void @boxed_in_a_double()
  call void @merged(i1 true)
  call void @merged(i1 false)
  call void @in_a_loop(i64 %six)
  call void @returned_and_stored()
  call void @tagged()
  call void @variadic()
  call void @let_go()
  ret i32 0
}
