// Structured ops are lowered only if they hold a safepoint or yield a reference.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

func.func private @work()

// CHECK-LABEL: @loop_without_a_safepoint_stays_whole
// CHECK: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: affine.for
// CHECK-NEXT: scf.if
// CHECK-NEXT: gc.keep_alive %[[MOVED]]
func.func @loop_without_a_safepoint_stays_whole(%object: !gc.ref, %which: i1) {
  call @work() : () -> ()
  affine.for %index = 0 to 10 {
    scf.if %which {
      gc.keep_alive %object : !gc.ref
    }
  }
  return
}

// CHECK-LABEL: @only_the_holder_is_lowered
// CHECK-NOT: scf.for
// CHECK: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: scf.if
// CHECK-NEXT: gc.keep_alive %[[MOVED]]
func.func @only_the_holder_is_lowered(%object: !gc.ref, %which: i1, %bound: index) {
  scf.for %index = %bound to %bound step %bound {
    func.call @work() : () -> ()
    scf.if %which {
      gc.keep_alive %object : !gc.ref
    }
  }
  return
}

// CHECK-LABEL: @yielded_reference_becomes_a_block_argument
// CHECK-NOT: scf.
// CHECK: ^bb{{[0-9]+}}(%[[CHOSEN:.*]]: !gc.ref):
// CHECK: gc.statepoint @work() live(%[[CHOSEN]] : !gc.ref)
func.func @yielded_reference_becomes_a_block_argument(%left: !gc.ref, %right: !gc.ref, %key: index)
    -> !gc.ref {
  %chosen = scf.index_switch %key -> !gc.ref
  case 0 {
    scf.yield %left : !gc.ref
  }
  default {
    scf.yield %right : !gc.ref
  }
  call @work() : () -> ()
  return %chosen : !gc.ref
}

// CHECK-LABEL: @parallel_loops_become_sequential
// CHECK-NOT: {{scf|affine}}.
// CHECK: gc.statepoint @work() live(
// CHECK-NOT: {{scf|affine}}.
// CHECK: return
func.func @parallel_loops_become_sequential(%object: !gc.ref, %bound: index) -> !gc.ref {
  affine.parallel (%first) = (0) to (4) {
    scf.forall (%second) in (%bound) {
      scf.parallel (%third) = (%first) to (%second) step (%bound) {
        func.call @work() : () -> ()
      }
    }
  }
  return %object : !gc.ref
}

// The access depends on the induction variable of a loop that goes away.
// CHECK-LABEL: @affine_access_goes_with_its_loop
// CHECK-NOT: affine.
// CHECK: gc.statepoint
// CHECK: memref.store
func.func @affine_access_goes_with_its_loop(%buffer: memref<8xindex>) {
  affine.for %index = 0 to 8 {
    affine.if affine_set<(i) : (i - 2 >= 0)>(%index) {
      func.call @work() : () -> ()
    }
    affine.store %index, %buffer[%index] : memref<8xindex>
  }
  return
}
