// A collection that meets a managed frame without a map stops the program, though others have one.
//
// RUN: gc-mlir build -c %S/inputs/box.mlir -o %t.box.o
// RUN: for strategy in statepoint-example gc-mlir; do \
// RUN:   gc-mlir build -c %s --strategy=$strategy -o %t.o; \
// RUN:   gc-mlir build %t.o %t.box.o %S/inputs/missing-maps.c -o %t; \
// RUN:   %t honest | grep -qx 42; \
// RUN:   status 1 %t leaf 2>&1 | FileCheck %s; \
// RUN: done
// CHECK: gc-mlir: a collection met a managed frame that has no stack map for its call
//
// RUN: llvm-objcopy --remove-section=gc_mlir_maps %t.box.o %t.bare.o
// RUN: gc-mlir build %t.o %t.bare.o %S/inputs/missing-maps.c -o %t.bare
// RUN: status 1 %t.bare honest 2>&1 | FileCheck %s
//
// A frame that has called `exit` never goes on, so it needs none.
// RUN: %t exit | grep -qx 42

func.func private @work()
func.func private @claims_to_be_a_leaf() attributes {gc.leaf}
func.func private @exit(i32) attributes {gc.leaf}
func.func private @count() attributes {gc.leaf}

func.func @honest() {
  call @work() : () -> ()
  return
}

func.func @leaf() {
  call @claims_to_be_a_leaf() : () -> ()
  // Otherwise the call would be a jump, and leave no frame.
  call @count() : () -> ()
  return
}

func.func @leave() {
  %success = arith.constant 0 : i32
  call @exit(%success) : (i32) -> ()
  return
}
