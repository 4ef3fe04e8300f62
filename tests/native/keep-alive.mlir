// Two arrays of 3 MB do not fit in half of a 10 MB heap together, so running out of memory shows
// that the first was still alive.
//
// RUN: gc-mlir build %s -O2 -o %t.kept
// RUN: GC_MLIR_HEAP_LIMIT=10M status 1 %t.kept 2>&1 | FileCheck %s
// RUN: GC_MLIR_HEAP_LIMIT=20M %t.kept
// RUN: sed '/^  gc.keep_alive/d' %s | gc-mlir build - -O2 -o %t.dropped
// RUN: GC_MLIR_HEAP_LIMIT=10M %t.dropped
// CHECK: out of memory

gc.layout @Bytes elements(i8)

func.func @main() {
  %size = arith.constant 3000000 : i64
  %first = gc.alloc @Bytes[%size] : !gc.ref
  %second = gc.alloc @Bytes[%size] : !gc.ref
  gc.keep_alive %first, %second : !gc.ref, !gc.ref
  return
}
