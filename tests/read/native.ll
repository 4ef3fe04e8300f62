; LLVM IR runs on the bundled runtime while every object moves: abstract code, and a statepoint that
; LLVM's rewriter could have written.
;
; RUN: native %s %S/inputs/cells.mlir | FileCheck %s
; RUN: llvm-as %s -o %t.bc && native %t.bc %S/inputs/cells.mlir | FileCheck %s
; CHECK: 499500 41

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128-ni:1"

@format = private constant [9 x i8] c"%ld %ld\0A\00"
declare i32 @printf(ptr, ...)
; A header, a number, and the next cell.
declare ptr addrspace(1) @cell(i64, ptr addrspace(1))

define i64 @sum_of_a_list(i64 %length) gc "statepoint-example" {
start:
  br label %build
build:
  %count = phi i64 [ 0, %start ], [ %more, %build ]
  %rest = phi ptr addrspace(1) [ null, %start ], [ %list, %build ]
  %list = call ptr addrspace(1) @cell(i64 %count, ptr addrspace(1) %rest)
  %more = add i64 %count, 1
  %short = icmp ult i64 %more, %length
  br i1 %short, label %build, label %walk
walk:
  %at = phi ptr addrspace(1) [ %list, %build ], [ %next, %walk ]
  %sum = phi i64 [ 0, %build ], [ %total, %walk ]
  %number_field = getelementptr i8, ptr addrspace(1) %at, i64 8
  %next_field = getelementptr i8, ptr addrspace(1) %at, i64 16
  %number = load i64, ptr addrspace(1) %number_field, !range !{i64 0, i64 1000}
  %next = load ptr addrspace(1), ptr addrspace(1) %next_field
  %total = add i64 %sum, %number
  %ended = icmp eq ptr addrspace(1) %next, null
  br i1 %ended, label %done, label %walk
done:
  ret i64 %total
}

define i64 @relocated_already() gc "statepoint-example" {
  %kept = call ptr addrspace(1) @cell(i64 41, ptr addrspace(1) null)
  %field = getelementptr i8, ptr addrspace(1) %kept, i64 8
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i64 (i64)) @sum_of_a_list, i32 1, i32 0, i64 3, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %kept, ptr addrspace(1) %field) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
  %number = load i64, ptr addrspace(1) %moved
  ret i64 %number
}

define i32 @main() gc "statepoint-example" {
  %sum = call i64 @sum_of_a_list(i64 1000)
  %number = call i64 @relocated_already()
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum, i64 %number)
  ret i32 0
}
