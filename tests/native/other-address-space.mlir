// A strategy may take the pointers of another address space for references.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s
// CHECK: 7

module attributes {gc.strategy = "second-space"} {
  gc.strategy @"second-space" extends "gc-mlir" {references = [!llvm.ptr<2>]}
  gc.layout @Box fields(i64)
  func.func private @print(i64)
  func.func private @gc_mlir_collect()

  func.func @read_later(%box: !llvm.ptr<2>) -> i64 attributes {no_inline} {
    call @gc_mlir_collect() : () -> ()
    %field = llvm.getelementptr %box[1] : (!llvm.ptr<2>) -> !llvm.ptr<2>, i64
    %value = llvm.load %field : !llvm.ptr<2> -> i64
    return %value : i64
  }

  func.func @main() {
    %seven = arith.constant 7 : i64
    %box = gc.alloc @Box : !llvm.ptr<1>
    gc.store %seven, %box field @Box[0] : i64, !llvm.ptr<1>
    %other = llvm.addrspacecast %box : !llvm.ptr<1> to !llvm.ptr<2>
    %value = call @read_later(%other) : (!llvm.ptr<2>) -> i64
    call @print(%value) : (i64) -> ()
    return
  }
}
