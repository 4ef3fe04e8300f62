// What the passes make of the types and ops that a strategy names. examples/cpp-dialect runs such
// code natively.
//
// RUN: gc-mlir-opt %s --allow-unregistered-dialect --gc-rewrite --gc-verify=strict | FileCheck %s
// RUN: gc-mlir-opt %s --allow-unregistered-dialect --gc-place-safepoints --gc-rewrite --gc-rewrite \
// RUN:   --gc-verify=strict | grep -c '"toy.new"(' | grep -x 1

module attributes {gc.strategy = "toy"} {
  gc.strategy @toy extends "gc-mlir" {
    references = [!toy.ref, "toy.box"],
    allocating_ops = ["toy.new"], leaf_ops = ["toy.get"], deriving_ops = ["toy.field"]}
  func.func private @work()
  func.func private @toy.new.0()

  // CHECK-LABEL: @allocating
  // CHECK:      %[[TOKEN:.*]] = gc.statepoint @toy.new.1(%arg0) live(%arg1 : !toy.ref)
  // CHECK-NEXT: %[[NEW:.*]] = gc.result %[[TOKEN]] : !toy.ref
  // CHECK-NEXT: %[[MOVED:.*]] = gc.relocate %[[TOKEN]][0] : !toy.ref
  // CHECK-NEXT: return %[[NEW]], %[[MOVED]]
  func.func @allocating(%content: !toy.ref, %other: !toy.ref) -> (!toy.ref, !toy.ref) {
    %new = "toy.new"(%content) {kind = 3} : (!toy.ref) -> !toy.ref
    return %new, %other : !toy.ref, !toy.ref
  }

  // What a leaf gives is an object of its own, so the one that it came from is dead.
  // CHECK-LABEL: @leaf
  // CHECK:      %[[GOT:.*]] = "toy.get"
  // CHECK-NEXT: live(%[[GOT]] : !toy.ref)
  func.func @leaf(%object: !toy.ref) -> !toy.ref {
    %got = "toy.get"(%object) : (!toy.ref) -> !toy.ref
    call @work() : () -> ()
    return %got : !toy.ref
  }

  // An op that is not known to be pure is not run again.
  // CHECK-LABEL: @deriving
  // CHECK:      %[[FIELD:.*]] = "toy.field"
  // CHECK-NEXT: live(%arg1, %[[FIELD]] : !toy.ref, !toy.ref)
  // CHECK:      %[[MOVED:.*]] = gc.relocate %{{.*}}[1] base 0
  // CHECK:      "toy.get"(%[[MOVED]])
  func.func @deriving(%index: i64, %object: !toy.ref) -> i64 {
    %field = "toy.field"(%index, %object) : (i64, !toy.ref) -> !toy.ref
    call @work() : () -> ()
    %value = "toy.get"(%field) : (!toy.ref) -> i64
    return %value : i64
  }

  // CHECK-LABEL: @type_by_name
  // CHECK: live(%arg0, %arg1 : !toy.box<i64>, !toy.box<f32>)
  func.func @type_by_name(%a: !toy.box<i64>, %b: !toy.box<f32>, %c: !toy.boxer) {
    call @work() : () -> ()
    "toy.unknown"(%a, %b, %c) : (!toy.box<i64>, !toy.box<f32>, !toy.boxer) -> ()
    return
  }

  // CHECK-LABEL: func.func private @toy.new.1(%arg0: !toy.ref) -> !toy.ref
  // CHECK-SAME: gc.foreign
  // CHECK-NEXT: %[[NEW:.*]] = "toy.new"(%arg0) {kind = 3 : i64}
  // CHECK-NEXT: return %[[NEW]]
}
