// Running out of memory is a message and status 1, never a signal. The argument is a length: the
// program keeps 100 arrays of that many words.
//
// RUN: gc-mlir build %s -o %t
// RUN: GC_MLIR_HEAP_LIMIT=4M %t 1000
// RUN: GC_MLIR_HEAP_LIMIT=1M status 1 %t 1000 2>&1 | FileCheck %s --check-prefix=LIMIT
// RUN: GC_MLIR_HEAP_LIMIT=1M GC_MLIR_STRESS=1 status 1 %t 1000 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIMIT
// LIMIT: gc-mlir: out of memory: {{.*}} 1048576 bytes (GC_MLIR_HEAP_LIMIT)
//
// The size in bytes of the last three would wrap around to a small number.
// RUN: status 1 %t 100000000000000 2>&1 | FileCheck %s
// RUN: status 1 %t -1 2>&1 | FileCheck %s
// RUN: status 1 %t 2305843009213693952 2>&1 | FileCheck %s
// RUN: status 1 %t -9223372036854775808 2>&1 | FileCheck %s
// A limit that the system cannot honour.
// RUN: GC_MLIR_HEAP_LIMIT=9000000000G status 1 %t 100000000000000 2>&1 | FileCheck %s
//
// RUN: for collector in $COLLECTORS; do \
// RUN:   gc-mlir build %s --collector=$collector -o %t; \
// RUN:   GC_MLIR_HEAP_LIMIT=4M %t 1000; GC_MLIR_HEAP_LIMIT=400M %t 200000; \
// RUN:   for length in 1000 100000 -1; do \
// RUN:     GC_MLIR_HEAP_LIMIT=512K status 1 %t $length 2>&1 | FileCheck %s; \
// RUN:   done; \
// RUN:   GC_MLIR_HEAP_LIMIT=1 status 1 %t 1 2>&1 | FileCheck %s; \
// RUN:   GC_MLIR_HEAP_LIMIT=9000000000G status 1 %t 100000000000000 2>&1 | FileCheck %s; \
// RUN: done
// CHECK: gc-mlir: out of memory

gc.layout @Chunk fields(!gc.ref) elements(i64)
llvm.func @atol(!llvm.ptr) -> i64

func.func @main(%count: i32, %arguments: !llvm.ptr) {
  %slot = llvm.getelementptr %arguments[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %text = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  %length = llvm.call @atol(%text) : (!llvm.ptr) -> i64
  %null = gc.null : !gc.ref
  %all = affine.for %trip = 0 to 100 iter_args(%rest = %null) -> !gc.ref {
    %chunk = gc.alloc @Chunk[%length] : !gc.ref
    gc.store %rest, %chunk field @Chunk[0] : !gc.ref, !gc.ref
    affine.yield %chunk : !gc.ref
  }
  gc.keep_alive %all : !gc.ref
  return
}
