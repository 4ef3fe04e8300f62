// Which calls are known to block.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints | FileCheck %s --implicit-check-not=gc.native

module attributes {gc.strategy = "gc-mlir"} {
  gc.strategy @own extends "statepoint-example" {polls = false}
  llvm.func @read(i32, !llvm.ptr, i64) -> i64
  llvm.func @sleep(i32) -> i32 attributes {gc.leaf}
  llvm.func @select(i1, f64, f64) -> f64

  // CHECK-LABEL: @blocks(
  // CHECK: gc.statepoint @read{{.*}}gc.native
  llvm.func @blocks(%file: i32, %buffer: !llvm.ptr, %size: i64) {
    %count = llvm.call @read(%file, %buffer, %size) : (i32, !llvm.ptr, i64) -> i64
    llvm.return
  }

  // CHECK-LABEL: @only_the_name_or_declared_a_leaf(
  llvm.func @only_the_name_or_declared_a_leaf(%seconds: i32, %which: i1, %float: f64) {
    %left = llvm.call @sleep(%seconds) : (i32) -> i32
    %chosen = llvm.call @select(%which, %float, %float) : (i1, f64, f64) -> f64
    llvm.return
  }

  // CHECK-LABEL: @another_runtime(
  // CHECK: llvm.call @read
  llvm.func @another_runtime(%file: i32, %buffer: !llvm.ptr, %size: i64) attributes {gc.strategy = "own"} {
    %count = llvm.call @read(%file, %buffer, %size) : (i32, !llvm.ptr, i64) -> i64
    llvm.return
  }
}
