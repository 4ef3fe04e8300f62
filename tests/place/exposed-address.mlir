// The entry poll never separates the address of an object from its use.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints | FileCheck %s
// RUN: gc-mlir build %s -c -o %t.o --warnings-as-errors

llvm.func @note(i64) attributes {gc.leaf}
llvm.func @work()

// CHECK: gc.poll
// CHECK-NEXT: llvm.ptrtoint
llvm.func @address(%object: !llvm.ptr<1>) attributes {gc.strategy = "gc-mlir"} {
  %address = llvm.ptrtoint %object : !llvm.ptr<1> to i64
  llvm.call @note(%address) : (i64) -> ()
  llvm.call @work() : () -> ()
  llvm.return
}
