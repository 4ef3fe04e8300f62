// No optimiser merges two address casts across a safepoint: not MLIR's or LLVM's, before the rewrite
// or after it.
//
// RUN: gc-mlir-opt %s --canonicalize --cse --loop-invariant-code-motion -o %t.mlir
// RUN: gc-mlir-opt %s --emit=llvm | opt -S -passes='function(early-cse,gvn),default<O2>' -o %t.ll
// RUN: for input in %t.mlir %t.ll; do for strategy in gc-mlir statepoint-example; do \
// RUN:   native "$input" %S/inputs/print.c --warnings-as-errors --strategy=$strategy \
// RUN:     | FileCheck %s --match-full-lines; \
// RUN: done; done

func.func private @print(i64)
func.func private @gc_mlir_collect()
func.func private @gc_mlir_allocate(!llvm.ptr, i64) -> !gc.ref
gc.layout @Box fields(i64)

func.func private @read_at(%address: i64) -> i64 attributes {gc.leaf} {
  %raw = llvm.inttoptr %address : i64 to !llvm.ptr
  %field = llvm.getelementptr %raw[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %value = llvm.load %field : !llvm.ptr -> i64
  return %value : i64
}

func.func @main() {
  %zero = arith.constant 0 : i64
  %seven = arith.constant 7 : i64
  %layout = gc.layout_address @Box : !llvm.ptr
  %box = call @gc_mlir_allocate(%layout, %zero) : (!llvm.ptr, i64) -> !gc.ref
  gc.store %seven, %box field @Box[0] : i64, !gc.ref
  %before = gc.address %box : !gc.ref
  %first = call @read_at(%before) : (i64) -> i64
  %again = gc.from_address %before : !gc.ref
  call @gc_mlir_collect() : () -> ()

  %after = gc.address %box : !gc.ref
  %second = call @read_at(%after) : (i64) -> i64
  %third = gc.load %again field @Box[0] : !gc.ref -> i64
  // CHECK-COUNT-3: 7
  call @print(%first) : (i64) -> ()
  call @print(%second) : (i64) -> ()
  call @print(%third) : (i64) -> ()
  return
}
