// Upstream's sroa gives an offset from a reference the type of a plain pointer. A copy to it still gets
// its barrier.
//
// RUN: on_each_collector %s %S/inputs/print.c | FileCheck %s --match-full-lines
// CHECK: 7

gc.layout @Cell fields(!gc.ref, i64)
llvm.func @print(i64) attributes {gc.leaf}
llvm.func @gc_mlir_collect()

func.func @main() {
  %old = gc.alloc @Cell : !llvm.ptr<1>
  llvm.call @gc_mlir_collect() : () -> ()
  %young = gc.alloc @Cell : !llvm.ptr<1>
  %seven = arith.constant 7 : i64
  gc.store %seven, %young field @Cell[1] : i64, !llvm.ptr<1>
  %one = arith.constant 1 : i64
  %eight = arith.constant 8 : i64
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  llvm.store %young, %slot : !llvm.ptr<1>, !llvm.ptr
  %field = llvm.getelementptr %old[8] : (!llvm.ptr<1>) -> !llvm.ptr, i8
  "llvm.intr.memmove"(%field, %slot, %eight) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %null = llvm.mlir.zero : !llvm.ptr<1>
  llvm.store %null, %slot : !llvm.ptr<1>, !llvm.ptr
  %other = gc.alloc @Cell : !llvm.ptr<1>
  %another = gc.alloc @Cell : !llvm.ptr<1>
  gc.store %other, %another field @Cell[0] : !llvm.ptr<1>, !llvm.ptr<1>
  %later = gc.load %old field @Cell[0] : !llvm.ptr<1> -> !llvm.ptr<1>
  %number = gc.load %later field @Cell[1] : !llvm.ptr<1> -> i64
  llvm.call @print(%number) : (i64) -> ()
  return
}
