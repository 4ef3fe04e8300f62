; However a young object gets into an old one, it survives the next collection of the young.
;
; RUN: cat %s %S/inputs/boxes.ll > %t.ll
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   on_each_collector %t.ll %S/inputs/print.c --strategy=$strategy --warnings-as-errors \
; RUN:     | FileCheck %s --match-full-lines; \
; RUN: done

; Under stress each allocation collects the young, and the second takes the place of what has died.
define void @show_element(ptr addrspace(1) %array, i64 %index) noinline gc "gc-mlir" {
  call ptr addrspace(1) @box(i64 0)
  call ptr addrspace(1) @box(i64 0)
  %elements = getelementptr i8, ptr addrspace(1) %array, i64 16
  %place = getelementptr i64, ptr addrspace(1) %elements, i64 %index
  %element = load ptr addrspace(1), ptr addrspace(1) %place
  call void @show(ptr addrspace(1) %element)
  ret void
}

define void @put_inside(ptr addrspace(1) %place, ptr addrspace(1) %value) noinline "gc-leaf-function" gc "gc-mlir" {
  store ptr addrspace(1) %value, ptr addrspace(1) %place
  ret void
}

define void @put_number(ptr addrspace(1) %array, i64 %word) noinline "gc-leaf-function" gc "gc-mlir" {
  %place = getelementptr i8, ptr addrspace(1) %array, i64 16
  store i64 %word, ptr addrspace(1) %place
  ret void
}

; It collects between being given the place and writing it.
define void @make(ptr %out, i64 %number) noinline gc "gc-mlir" {
  call void @gc_mlir_collect()
  %box = call ptr addrspace(1) @box(i64 %number)
  store ptr addrspace(1) %box, ptr %out
  ret void
}

define i32 @main() gc "gc-mlir" {
  ; CHECK: 1
  %first = call ptr addrspace(1) @old_array(i64 20)
  %one = call ptr addrspace(1) @box(i64 1)
  %inside = getelementptr i8, ptr addrspace(1) %first, i64 24
  call void @put_inside(ptr addrspace(1) %inside, ptr addrspace(1) %one)
  call void @show_element(ptr addrspace(1) %first, i64 1)

  ; CHECK-NEXT: 2
  %second = call ptr addrspace(1) @old_array(i64 1)
  %two = call ptr addrspace(1) @box(i64 2)
  %word = ptrtoint ptr addrspace(1) %two to i64
  call void @put_number(ptr addrspace(1) %second, i64 %word)
  call void @show_element(ptr addrspace(1) %second, i64 0)

  ; CHECK-NEXT: 3
  %third = call ptr addrspace(1) @old_array(i64 20)
  %raw = addrspacecast ptr addrspace(1) %third to ptr
  %out = getelementptr i8, ptr %raw, i64 96
  call void @make(ptr %out, i64 3)
  call void @show_element(ptr addrspace(1) %third, i64 10)

  ; CHECK-NEXT: 4
  %fourth = call ptr addrspace(1) @old_array(i64 20)
  %four = call ptr addrspace(1) @box(i64 4)
  %start = ptrtoint ptr addrspace(1) %fourth to i64
  %address = add i64 %start, 136
  %place = inttoptr i64 %address to ptr addrspace(1)
  store ptr addrspace(1) %four, ptr addrspace(1) %place
  call void @show_element(ptr addrspace(1) %fourth, i64 15)
  ret i32 0
}
