// An invoke that is written in the dialect, and already relocates some of its references.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

llvm.func @personality(...) -> i32
func.func private @work()

// A later call needs the base of the relocated field, and the shared successor needs a new block.
// CHECK-LABEL: @partly_relocated
// CHECK: %[[T:.*]] = gc.invoke @work() live(%arg0, %{{.*}}, %arg1 :
// CHECK: %[[OTHER:.*]] = gc.relocate %[[T]][2]
// CHECK-NEXT: cf.br ^{{.*}}(%[[OTHER]] :
// CHECK: %[[U:.*]] = gc.landingpad
// CHECK-DAG: %[[BASE:.*]] = gc.relocate %[[U]][0] :
// CHECK-DAG: %[[FIELD:.*]] = gc.relocate %[[U]][1] base 0
// CHECK: gc.statepoint @work() live(%[[BASE]], %[[FIELD]] :
func.func @partly_relocated(%object: !gc.ref, %other: !gc.ref, %offset: i64, %skip: i1) -> !gc.ref
    attributes {personality = @personality} {
  %field = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  cf.cond_br %skip, ^done, ^call
^call:
  %t = gc.invoke @work() live(%object, %field : !gc.ref, !gc.ref) to ^done unwind ^pad : () -> ()
^done:
  return %other : !gc.ref
^pad:
  %u = gc.landingpad %t cleanup
  %moved = gc.relocate %u[1] base 0 : !gc.ref
  call @work() : () -> ()
  %loaded = gc.load %moved : !gc.ref -> !gc.ref
  return %loaded : !gc.ref
}
