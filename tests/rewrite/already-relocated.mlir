// A call that is added to relocated code gets its roots, and the old statepoints keep theirs.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

func.func private @old()
func.func private @new()

// CHECK-LABEL: @new_call_before
// CHECK-NEXT: gc.statepoint @new() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: gc.statepoint @old() live(%[[MOVED]] : !gc.ref)
func.func @new_call_before(%object: !gc.ref) -> !gc.ref {
  call @new() : () -> ()
  %token = gc.statepoint @old() live(%object : !gc.ref) : () -> ()
  %moved = gc.relocate %token[0] : !gc.ref
  return %moved : !gc.ref
}

// Nothing had relocated the base, which the new statepoint needs.
// CHECK-LABEL: @new_call_after_a_derived_relocate
// CHECK: %[[OLD:.*]] = gc.statepoint @old()
// CHECK-DAG: %[[BASE:.*]] = gc.relocate %[[OLD]][0] :
// CHECK-DAG: %[[DERIVED:.*]] = gc.relocate %[[OLD]][1] base 0
// CHECK: gc.statepoint @new() live(%[[BASE]], %[[DERIVED]] :
// CHECK: %[[AGAIN:.*]] = gc.relocate %{{.*}}[1] base 0
// CHECK-NEXT: gc.keep_alive %[[AGAIN]]
func.func @new_call_after_a_derived_relocate(%object: !gc.ref, %offset: i64) {
  %inside = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  %token = gc.statepoint @old() live(%object, %inside : !gc.ref, !gc.ref) : () -> ()
  %moved = gc.relocate %token[1] base 0 : !gc.ref
  call @new() : () -> ()
  gc.keep_alive %moved : !gc.ref
  return
}

// CHECK-LABEL: @new_use_extends_the_live_list
// CHECK-NEXT: gc.statepoint @old() live(%arg0, %arg1 :
// CHECK-DAG: %[[FIRST:.*]] = gc.relocate %{{.*}}[0]
// CHECK-DAG: %[[SECOND:.*]] = gc.relocate %{{.*}}[1]
// CHECK: return %[[FIRST]], %[[SECOND]]
func.func @new_use_extends_the_live_list(%listed: !gc.ref, %other: !gc.ref) -> (!gc.ref, !gc.ref) {
  %token = gc.statepoint @old() live(%listed : !gc.ref) : () -> ()
  %moved = gc.relocate %token[0] : !gc.ref
  return %moved, %other : !gc.ref, !gc.ref
}
