// A cheap derived pointer is computed again from its relocated base.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -
// RUN: gc-mlir-opt %s --gc-rewrite=remat-threshold=7 | FileCheck %s --check-prefix=HIGH
// RUN: gc-mlir-opt %s --gc-rewrite=remat-threshold=0 | FileCheck %s --check-prefix=NEVER

gc.layout @Pair fields(i64, i64)
func.func private @work()

// CHECK-LABEL: @field_is_computed_again
// CHECK: gc.statepoint @work() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: %[[SLOT:.*]] = gc.derive %[[MOVED]] field @Pair[1]
// CHECK-NEXT: gc.load %[[SLOT]]
// CHECK-NEXT: gc.store %{{.*}}, %[[SLOT]]
// NEVER-LABEL: @field_is_computed_again
// NEVER: %[[SLOT:.*]] = gc.relocate %{{.*}}[1] base 0
// NEVER-NEXT: gc.load %[[SLOT]]
func.func @field_is_computed_again(%pair: !gc.ref) {
  %slot = gc.derive %pair field @Pair[1] : !gc.ref -> !gc.ref
  call @work() : () -> ()
  %value = gc.load %slot : !gc.ref -> i64
  gc.store %value, %slot : i64, !gc.ref
  return
}

// Three variable offsets cost 6, which is not less than the default threshold.
// CHECK-LABEL: @chain_at_the_threshold
// CHECK: %[[MOVED:.*]] = gc.relocate %{{.*}}[1] base 0
// CHECK-NEXT: gc.keep_alive %[[MOVED]]
// HIGH-LABEL: @chain_at_the_threshold
// HIGH: gc.statepoint @work() live(%arg0 : !gc.ref)
// HIGH-NEXT: %[[MOVED:.*]] = gc.relocate
// HIGH-NEXT: %[[FIRST:.*]] = gc.derive %[[MOVED]]
// HIGH-NEXT: %[[SECOND:.*]] = gc.derive %[[FIRST]]
// HIGH-NEXT: %[[THIRD:.*]] = gc.derive %[[SECOND]]
// HIGH-NEXT: gc.keep_alive %[[THIRD]]
func.func @chain_at_the_threshold(%object: !gc.ref, %offset: i64) {
  %first = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  %second = gc.derive %first bytes %offset : !gc.ref -> !gc.ref
  %third = gc.derive %second bytes %offset : !gc.ref -> !gc.ref
  call @work() : () -> ()
  gc.keep_alive %third : !gc.ref
  return
}
