// An inner module has its own symbols, and the strategy of the outer one.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

module attributes {gc.strategy = "gc-mlir"} {
  llvm.func @work() attributes {gc.leaf}

  // CHECK-LABEL: @outer_callee_is_a_leaf
  // CHECK-NEXT: llvm.call @work
  // CHECK-NEXT: llvm.return %arg0
  llvm.func @outer_callee_is_a_leaf(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
    llvm.call @work() : () -> ()
    llvm.return %object : !llvm.ptr<1>
  }

  module @inner {
    llvm.func @work()

    // CHECK-LABEL: @inner_callee_is_not
    // CHECK-NEXT: gc.statepoint @work() live(%arg0 : !llvm.ptr<1>)
    llvm.func @inner_callee_is_not(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
      llvm.call @work() : () -> ()
      llvm.return %object : !llvm.ptr<1>
    }
  }
}
