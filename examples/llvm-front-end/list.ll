; What a front end in the style of Julia's emits. Address space 10 has objects, and 11 has pointers
; into them. The program makes a list of the numbers up to 100, and prints their sum.

target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:10:11"

; A cell has a header, a number at offset 8, and a reference at offset 16.
@cell = private constant [6 x i32] [i32 1, i32 24, i32 0, i32 0, i32 1, i32 16], align 8
@format = private constant [9 x i8] c"sum %ld\0A\00"

declare ptr addrspace(10) @gc_mlir_allocate(ptr, i64)
declare i32 @printf(ptr, ...)

define internal ptr addrspace(10) @cons(i64 %number, ptr addrspace(10) %rest) gc "mine" {
  %cell = call ptr addrspace(10) @gc_mlir_allocate(ptr @cell, i64 0)
  %inside = addrspacecast ptr addrspace(10) %cell to ptr addrspace(11)
  %head = getelementptr i8, ptr addrspace(11) %inside, i64 8
  %tail = getelementptr i8, ptr addrspace(11) %inside, i64 16
  store i64 %number, ptr addrspace(11) %head
  store ptr addrspace(10) %rest, ptr addrspace(11) %tail
  ret ptr addrspace(10) %cell
}

define internal i64 @sum(ptr addrspace(10) %list) gc "mine" {
  %empty = icmp eq ptr addrspace(10) %list, null
  br i1 %empty, label %end, label %more
end:
  ret i64 0
more:
  %inside = addrspacecast ptr addrspace(10) %list to ptr addrspace(11)
  %head = getelementptr i8, ptr addrspace(11) %inside, i64 8
  %tail = getelementptr i8, ptr addrspace(11) %inside, i64 16
  %rest = load ptr addrspace(10), ptr addrspace(11) %tail
  %others = call i64 @sum(ptr addrspace(10) %rest)
  %number = load i64, ptr addrspace(11) %head
  %total = add i64 %number, %others
  ret i64 %total
}

define i32 @main() gc "mine" {
start:
  br label %grow
grow:
  %number = phi i64 [ 1, %start ], [ %next, %grow ]
  %rest = phi ptr addrspace(10) [ null, %start ], [ %list, %grow ]
  %list = call ptr addrspace(10) @cons(i64 %number, ptr addrspace(10) %rest)
  %next = add i64 %number, 1
  %done = icmp eq i64 %number, 100
  br i1 %done, label %print, label %grow
print:
  %total = call i64 @sum(ptr addrspace(10) %list)
  call i32 (ptr, ...) @printf(ptr @format, i64 %total)
  ret i32 0
}
