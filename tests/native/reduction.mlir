// A reduction may hold a safepoint, and return one of its own arguments.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// CHECK: 2

gc.layout @Box fields(index)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %first = gc.alloc @Box : !gc.ref
  %last = scf.parallel (%index) = (%zero) to (%three) step (%one) init (%first) -> !gc.ref {
    %box = gc.alloc @Box : !gc.ref
    gc.store %index, %box field @Box[0] : index, !gc.ref
    scf.reduce(%box : !gc.ref) {
    ^bb0(%earlier: !gc.ref, %later: !gc.ref):
      func.call @gc_mlir_collect() : () -> ()
      scf.reduce.return %later : !gc.ref
    }
  }
  %value = gc.load %last field @Box[0] : !gc.ref -> index
  %number = arith.index_cast %value : index to i64
  call @print(%number) : (i64) -> ()
  return
}
