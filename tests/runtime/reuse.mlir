// Garbage is reclaimed, and its memory comes back as zeros: 80 MB pass through a heap of 1 MB.
//
// RUN: gc-mlir build %s -o %t
// RUN: GC_MLIR_HEAP_LIMIT=1M %t
// RUN: GC_MLIR_HEAP_LIMIT=1M GC_MLIR_STRESS=1 %t

gc.layout @Words elements(i64)

func.func @main() -> i32 {
  %zero = arith.constant 0 : i64
  %ones = arith.constant -1 : i64
  %length = arith.constant 1001 : i64
  %seen = affine.for %trip = 0 to 10000 iter_args(%before = %zero) -> i64 {
    %array = gc.alloc @Words[%length] : !gc.ref
    %after = affine.for %position = 0 to 1001 iter_args(%bits = %before) -> i64 {
      %index = arith.index_cast %position : index to i64
      %word = gc.load %array element @Words[%index] : !gc.ref -> i64
      gc.store %ones, %array element @Words[%index] : i64, !gc.ref
      %more = arith.ori %bits, %word : i64
      affine.yield %more : i64
    }
    affine.yield %after : i64
  }
  %dirty = arith.cmpi ne, %seen, %zero : i64
  %status = arith.extui %dirty : i1 to i32
  return %status : i32
}
