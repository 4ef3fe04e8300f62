// Where the runtime could not find every root, it stops and says why.
//
// RUN: gc-mlir build %s -c -o %t.o
// RUN: GC_MLIR_STRESS=1 gc-mlir run %t.o %S/inputs/one-thread.c
//
// RUN: status 1 gc-mlir run %t.o %S/inputs/second-thread.c 2>&1 | FileCheck %s --check-prefix=THREAD
// THREAD: a second thread ran managed code
//
// RUN: llvm-objcopy --remove-section=.llvm_stackmaps --remove-section=gc_mlir_maps %t.o %t.bare.o
// RUN: GC_MLIR_STRESS=1 status 1 gc-mlir run %t.bare.o %S/inputs/one-thread.c 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MAPS
// MAPS: no frame has a stack map
//
// RUN: cc -c -fno-asynchronous-unwind-tables -fno-unwind-tables %S/inputs/one-thread.c -o %t.main.o
// RUN: GC_MLIR_STRESS=1 status 1 gc-mlir run %t.o %t.main.o 2>&1 | FileCheck %s --check-prefix=UNWIND
// UNWIND: has no unwind table

gc.layout @Box fields(i64)

func.func @allocate() {
  %box = gc.alloc @Box : !gc.ref
  gc.poll
  gc.keep_alive %box : !gc.ref
  return
}
