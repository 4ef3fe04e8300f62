// RUN: gc-mlir-opt %s | gc-mlir-opt | FileCheck %s

func.func @throw_again(%exception: !llvm.ptr) {
  // CHECK: %[[OBJECT:.*]] = gc.catch %arg0 : !llvm.ptr -> !gc.ref
  %object = gc.catch %exception : !llvm.ptr -> !gc.ref
  // CHECK: gc.throw %[[OBJECT]] : !gc.ref
  gc.throw %object : !gc.ref
  return
}
