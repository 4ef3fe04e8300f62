// Predicates feed the rules, whether they are made before the rewrite or after it.
//
// RUN: gc-mlir-opt %s --gc-rewrite --gc-predicate-info --gc-simplify | FileCheck %s
// RUN: gc-mlir-opt %s --gc-predicate-info --gc-rewrite --gc-simplify | FileCheck %s
// RUN: gc-mlir-opt %s --gc-rewrite --gc-predicate-info=null-tests-only --gc-simplify=extract-worst | FileCheck %s

func.func private @work()

// CHECK-LABEL: @each_branch_keeps_its_fact
// CHECK-DAG: %[[NULL:.*]] = gc.null
// CHECK-DAG: %[[TRUE:.*]] = arith.constant true
// CHECK-DAG: %[[FALSE:.*]] = arith.constant false
// CHECK: %[[ABSENT:.*]] = gc.is_null %arg0
// CHECK: cf.cond_br %[[ABSENT]]
// CHECK: gc.statepoint @work() : () -> ()
// CHECK-NEXT: return %[[NULL]], %[[TRUE]]
// CHECK: gc.statepoint @work() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[NEW:.*]] = gc.relocate
// CHECK-NEXT: return %[[NEW]], %[[FALSE]]
func.func @each_branch_keeps_its_fact(%object: !gc.ref) -> (!gc.ref, i1) {
  %absent = gc.is_null %object : !gc.ref
  cf.cond_br %absent, ^null, ^present
^null:
  call @work() : () -> ()
  %0 = gc.is_null %object : !gc.ref
  return %object, %0 : !gc.ref, i1
^present:
  call @work() : () -> ()
  %1 = gc.is_null %object : !gc.ref
  return %object, %1 : !gc.ref, i1
}

// CHECK-LABEL: @nothing_is_known_behind_the_join
// CHECK: ^bb2(%[[EITHER:.*]]: !gc.ref):
// CHECK-NEXT: %[[AGAIN:.*]] = gc.is_null %[[EITHER]]
// CHECK-NEXT: return %[[AGAIN]]
func.func @nothing_is_known_behind_the_join(%object: !gc.ref) -> i1 {
  %absent = gc.is_null %object : !gc.ref
  cf.cond_br %absent, ^join, ^present
^present:
  call @work() : () -> ()
  cf.br ^join
^join:
  %again = gc.is_null %object : !gc.ref
  return %again : i1
}
