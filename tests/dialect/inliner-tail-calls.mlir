// Upstream's inliner would leave `musttail` on a call that is no longer last.
//
// RUN: gc-mlir-opt %s --inline | FileCheck %s

llvm.func @far(i64) -> i64
llvm.func internal @near(%number: i64) -> i64 attributes {gc.strategy = "gc-mlir"} {
  %result = llvm.call musttail @far(%number) : (i64) -> i64
  llvm.return %result : i64
}

// CHECK-LABEL: llvm.func @twice
// CHECK-NEXT:  llvm.call @near
llvm.func @twice(%number: i64) -> i64 attributes {gc.strategy = "gc-mlir"} {
  %result = llvm.call @near(%number) : (i64) -> i64
  %sum = llvm.add %result, %result : i64
  llvm.return %sum : i64
}
