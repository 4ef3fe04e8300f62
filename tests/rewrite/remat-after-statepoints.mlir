// With no-remat-at-uses, a cheap pointer is computed again right behind each statepoint.
//
// RUN: gc-mlir-opt %s --gc-rewrite=no-remat-at-uses -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite=no-remat-at-uses | diff %t -

llvm.func @personality(...) -> i32
func.func private @work()

// CHECK-LABEL: @copy_goes_through_the_join
// CHECK: gc.statepoint @work() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: %[[FIELD:.*]] = gc.derive %[[MOVED]]
// CHECK-NEXT: cf.br ^{{.*}}(%[[FIELD]] : !gc.ref)
func.func @copy_goes_through_the_join(%object: !gc.ref, %offset: i64, %rare: i1) {
  %field = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  cf.cond_br %rare, ^call, ^join
^call:
  call @work() : () -> ()
  cf.br ^join
^join:
  gc.keep_alive %field : !gc.ref
  return
}

// Two variable offsets cost 4 behind a call, and 8 behind an invoke.
// CHECK-LABEL: @invoke_doubles_the_cost
// CHECK: gc.statepoint @work() live(%arg0 : !gc.ref)
// CHECK: gc.invoke @work() live(%{{.*}}, %{{.*}} : !gc.ref, !gc.ref)
// CHECK: gc.relocate %{{.*}}[1] base 0
func.func @invoke_doubles_the_cost(%object: !gc.ref, %offset: i64) attributes {personality = @personality} {
  %first = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  %second = gc.derive %first bytes %offset : !gc.ref -> !gc.ref
  call @work() : () -> ()
  %t = gc.invoke @work() pending to ^done unwind ^pad : () -> ()
^done:
  gc.keep_alive %second : !gc.ref
  return
^pad:
  %u = gc.landingpad %t cleanup
  return
}
