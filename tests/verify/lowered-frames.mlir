// A frame that has been lowered is checked word by word, against the tail of each statepoint.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite=roots=frames --gc-lower -o %t.mlir
// RUN: gc-mlir-opt %t.mlir --gc-verify=strict -o /dev/null
//
// The first statepoint lists both words. With only one of them, the other goes stale.
// RUN: for bitmap in 1 2; do \
// RUN:   sed "s/llvm.mlir.constant(3 : i64)/llvm.mlir.constant($bitmap : i64)/" %t.mlir \
// RUN:     | status 1 gc-mlir-opt --gc-verify 2>&1 | FileCheck %s; \
// RUN: done
// CHECK: error: this may read a stale reference from a stack slot

func.func private @work()
func.func private @use(!gc.ref) attributes {gc.leaf}

func.func @two_words(%first: !gc.ref, %second: !gc.ref) {
  call @work() : () -> ()
  call @use(%first) : (!gc.ref) -> ()
  call @work() : () -> ()
  call @use(%second) : (!gc.ref) -> ()
  return
}
