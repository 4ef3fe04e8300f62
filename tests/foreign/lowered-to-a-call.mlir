// Upstream's mpi dialect stands in for a user's: its op is lowered, inside --gc-lower, to a call that
// collects. Every reference survives, whether or not the strategy says that the op allocates.
//
// RUN: native %s %S/inputs/finalize.c tests/native/inputs/print.c | FileCheck %s
// RUN: native %s %S/inputs/finalize.c tests/native/inputs/print.c --strategy=allocating | FileCheck %s
// CHECK:      42
// CHECK-NEXT: 42
//
// A leaf's word is taken.
// RUN: gc-mlir-opt %s --gc-pipeline=strategy=leaf | FileCheck %s --check-prefix=LEAF
// LEAF-NOT: addressof @MPI_Finalize
// LEAF:     llvm.call @MPI_Finalize()
//
// A function that claims to be a leaf is found out.
// RUN: sed 's/{no_inline}/{no_inline, gc.leaf}/' %s | status 1 gc-mlir-opt --gc-pipeline 2>&1 \
// RUN:   | grep 'a leaf function may collect'

gc.strategy @allocating extends "gc-mlir" {allocating_ops = ["mpi.finalize"]}
gc.strategy @leaf extends "gc-mlir" {leaf_ops = ["mpi.finalize"]}
gc.layout @Box fields(i64)
func.func private @print(i64)

// It has no call, yet is no leaf.
func.func private @quiet() attributes {no_inline} {
  mpi.finalize
  return
}

func.func @main() {
  %answer = arith.constant 42 : i64
  %zero = arith.constant 0 : i64
  %box = gc.alloc @Box : !gc.ref
  %slot = gc.derive %box field @Box[0] : !gc.ref -> !gc.ref
  gc.store %zero, %slot : i64, !gc.ref
  mpi.finalize
  gc.store %answer, %slot : i64, !gc.ref
  call @quiet() : () -> ()
  %first = gc.load %box field @Box[0] : !gc.ref -> i64
  call @print(%first) : (i64) -> ()
  scf.for %i = %zero to %answer step %answer : i64 {
    mpi.finalize
    %second = gc.load %slot : !gc.ref -> i64
    func.call @print(%second) : (i64) -> ()
  }
  return
}
