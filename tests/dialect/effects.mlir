// Upstream passes learn from the ops' effects what a moving heap allows.
//
// RUN: gc-mlir-opt %s --cse | FileCheck %s
// RUN: gc-mlir-opt %s --canonicalize --cse | FileCheck %s
// RUN: gc-mlir-opt %s --control-flow-sink | FileCheck %s --check-prefix=SINK

gc.layout @Box fields(i64)
func.func private @work()

// CHECK-LABEL: @loads_merge_without_a_safepoint
// CHECK-NEXT: %[[VALUE:.*]] = gc.load
// CHECK-NEXT: return %[[VALUE]], %[[VALUE]]
func.func @loads_merge_without_a_safepoint(%box: !gc.ref) -> (i64, i64) {
  %first = gc.load %box field @Box[0] : !gc.ref -> i64
  %second = gc.load %box field @Box[0] : !gc.ref -> i64
  return %first, %second : i64, i64
}

// CHECK-LABEL: @safepoints_order_loads
// CHECK-NEXT: gc.load
// CHECK-NEXT: gc.statepoint
// CHECK-NEXT: gc.load
// CHECK-NEXT: gc.poll
// CHECK-NEXT: gc.load
func.func @safepoints_order_loads(%box: !gc.ref) -> (i64, i64, i64) {
  %first = gc.load %box field @Box[0] : !gc.ref -> i64
  %token = gc.statepoint @work() pending : () -> ()
  %second = gc.load %box field @Box[0] : !gc.ref -> i64
  gc.poll
  %third = gc.load %box field @Box[0] : !gc.ref -> i64
  return %first, %second, %third : i64, i64, i64
}

// CHECK-LABEL: @relocates_merge_and_die
// CHECK-NEXT: %[[TOKEN:.*]] = gc.statepoint
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate %[[TOKEN]][0]
// CHECK-NEXT: return %[[MOVED]], %[[MOVED]]
func.func @relocates_merge_and_die(%a: !gc.ref, %b: !gc.ref) -> (!gc.ref, !gc.ref) {
  %token = gc.statepoint @work() live(%a, %b : !gc.ref, !gc.ref) : () -> ()
  %first = gc.relocate %token[0] : !gc.ref
  %unused = gc.relocate %token[1] : !gc.ref
  %second = gc.relocate %token[0] : !gc.ref
  return %first, %second : !gc.ref, !gc.ref
}

// CHECK-LABEL: @allocations_stay_distinct
// CHECK-NEXT: gc.alloc
// CHECK-NEXT: gc.alloc
// CHECK-NEXT: gc.keep_alive
func.func @allocations_stay_distinct() {
  %first = gc.alloc @Box : !gc.ref
  %second = gc.alloc @Box : !gc.ref
  gc.keep_alive %first, %second : !gc.ref, !gc.ref
  return
}

// The constant shows that the pass does sink what it may.
// SINK-LABEL: @relocate_stays_with_its_statepoint
// SINK-NEXT: gc.statepoint
// SINK-NEXT: gc.relocate
// SINK-NEXT: scf.if
// SINK-NEXT: arith.constant
func.func @relocate_stays_with_its_statepoint(%box: !gc.ref, %wanted: i1) {
  %token = gc.statepoint @work() live(%box : !gc.ref) : () -> ()
  %moved = gc.relocate %token[0] : !gc.ref
  %one = arith.constant 1 : i64
  scf.if %wanted {
    gc.store %one, %moved field @Box[0] : i64, !gc.ref
  }
  return
}
