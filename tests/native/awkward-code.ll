; Code that LLVM's rewriter or its back end gets wrong. inputs/awkward-code.c checks the results.
;
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   native %s %S/inputs/awkward-code.c --warnings-as-errors --strategy=$strategy \
; RUN:     | FileCheck %s --match-full-lines; \
; RUN: done

declare void @gc_mlir_collect()
declare void @gc_mlir_throw(ptr addrspace(1))
declare i32 @gc_mlir_personality(...)
declare ptr @raw_box(i64)
declare void @give_up() noreturn
declare i32 @vector_registers(i32, ...)

define internal i64 @unbox(ptr addrspace(1) %box) gc "statepoint-example" {
  %field = getelementptr i64, ptr addrspace(1) %box, i64 1
  %value = load i64, ptr addrspace(1) %field
  ret i64 %value
}

; CHECK: from raw memory 11
define i64 @from_raw_memory() gc "statepoint-example" {
  %raw = call ptr @raw_box(i64 11)
  %box = addrspacecast ptr %raw to ptr addrspace(1)
  call void @gc_mlir_collect()
  %value = call i64 @unbox(ptr addrspace(1) %box)
  ret i64 %value
}

; A tag in the low bits, taken off before one collection and after another.
; CHECK-NEXT: masked 24
define i64 @masked(ptr addrspace(1) %box) gc "statepoint-example" {
  %tagged = getelementptr i8, ptr addrspace(1) %box, i64 11
  %early = call ptr addrspace(1) @llvm.ptrmask(ptr addrspace(1) %tagged, i64 -8)
  call void @gc_mlir_collect()
  %late = call ptr addrspace(1) @llvm.ptrmask(ptr addrspace(1) %tagged, i64 -4)
  call void @gc_mlir_collect()
  %first = load i64, ptr addrspace(1) %early
  %second = load i64, ptr addrspace(1) %late
  %sum = add i64 %first, %second
  ret i64 %sum
}

; Two functions that jump to each other stay in one frame, though each of them collects.
; CHECK-NEXT: tail calls 13
define i64 @even_turn(ptr addrspace(1) %box, i64 %left, ptr %depth) noinline gc "statepoint-example" {
  call void @gc_mlir_collect()
  %here = call ptr @llvm.addressofreturnaddress()
  %known = icmp ne ptr %depth, null
  %first = select i1 %known, ptr %depth, ptr %here
  %done = icmp eq i64 %left, 0
  br i1 %done, label %out, label %on
on:
  %result = musttail call i64 @odd_turn(ptr addrspace(1) %box, i64 %left, ptr %first)
  ret i64 %result
out:
  %value = call i64 @unbox(ptr addrspace(1) %box)
  %same = icmp eq ptr %here, %first
  %answer = select i1 %same, i64 %value, i64 -1
  ret i64 %answer
}

define i64 @odd_turn(ptr addrspace(1) %box, i64 %left, ptr %depth) noinline gc "statepoint-example" {
  call void @gc_mlir_collect()
  %fewer = sub i64 %left, 1
  %result = musttail call i64 @even_turn(ptr addrspace(1) %box, i64 %fewer, ptr %depth)
  ret i64 %result
}

; CHECK-NEXT: assembly 28
define i64 @assembly(ptr addrspace(1) %box) gc "statepoint-example" {
  %first = call i64 asm sideeffect "movq 8($1), $0", "=r,r"(ptr addrspace(1) %box)
  call void @gc_mlir_collect()
  %second = call i64 asm sideeffect "movq 8($1), $0", "=r,r"(ptr addrspace(1) %box)
  %sum = add i64 %first, %second
  ret i64 %sum
}

; CHECK-NEXT: constant in a handler 1001
define ptr addrspace(1) @constant_in_a_handler(ptr addrspace(1) %box, i1 %which)
    gc "statepoint-example" personality ptr @gc_mlir_personality {
  %small = inttoptr i64 1001 to ptr addrspace(1)
  %chosen = select i1 %which, ptr addrspace(1) %small, ptr addrspace(1) null
  invoke void @gc_mlir_throw(ptr addrspace(1) %box) to label %never unwind label %handler
never:
  ret ptr addrspace(1) %box
handler:
  %exception = landingpad { ptr, i32 } catch ptr null
  %same = icmp eq ptr addrspace(1) %chosen, %small
  %result = select i1 %same, ptr addrspace(1) %small, ptr addrspace(1) null
  ret ptr addrspace(1) %result
}

; The digits are what %al says for no, one and nine floats, and for a vector.
; CHECK-NEXT: vector registers 10181
define i32 @counts_of_vector_registers() gc "statepoint-example" {
  %none = call i32 (i32, ...) @vector_registers(i32 1, i64 0)
  %one = call i32 (i32, ...) @vector_registers(i32 1, double 0.5, i64 0)
  %nine = call i32 (i32, ...) @vector_registers(i32 1, double 0.5, double 0.5, double 0.5,
      double 0.5, double 0.5, double 0.5, double 0.5, double 0.5, double 0.5)
  %vector = call i32 (i32, ...) @vector_registers(i32 1, <2 x double> zeroinitializer)
  %a = mul i32 %none, 1000
  %b = mul i32 %one, 100
  %c = mul i32 %nine, 10
  %ab = add i32 %a, %b
  %cd = add i32 %c, %vector
  %all = add i32 %ab, %cd
  %marked = add i32 %all, 10000
  ret i32 %marked
}

; CHECK-NEXT: last call inside its function 1
define void @last_call() gc "statepoint-example" {
  call void @give_up()
  unreachable
}
