// A poll becomes the body of the strategy's function, whose calls get roots.
//
// RUN: gc-mlir-opt %s --split-input-file --gc-rewrite | FileCheck %s --implicit-check-not=gc.poll

// CHECK-LABEL: @bundled_poll_has_roots_only_on_its_slow_path
// CHECK: llvm.load volatile
// CHECK: cond_br %{{.*}}, ^[[SLOW:bb[0-9]+]], ^[[DONE:bb[0-9]+]](%arg0 : !gc.ref)
// CHECK-NEXT: ^[[SLOW]]:
// CHECK-NEXT: gc.statepoint @gc_mlir_poll_slow() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: br ^[[DONE]](%[[MOVED]] : !gc.ref)
// CHECK-NEXT: ^[[DONE]](%[[EITHER:.*]]: !gc.ref):
// CHECK-NEXT: return %[[EITHER]]
func.func @bundled_poll_has_roots_only_on_its_slow_path(%object: !gc.ref) -> !gc.ref {
  gc.poll
  return %object : !gc.ref
}

// -----

func.func private @stop()
func.func private @gc.safepoint_poll() {
  call @stop() : () -> ()
  return
}

// CHECK-LABEL: @single_block_adds_no_branch
// CHECK-NEXT: gc.statepoint @stop() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: return %[[MOVED]]
func.func @single_block_adds_no_branch(%object: !gc.ref) -> !gc.ref
    attributes {gc.strategy = "statepoint-example"} {
  gc.poll
  return %object : !gc.ref
}

// -----

gc.strategy @mine extends "gc-mlir" {poll = @check}
func.func private @asked() -> i1 attributes {gc.leaf}
func.func private @stop()
func.func private @check() {
  %asked = call @asked() : () -> i1
  cf.cond_br %asked, ^slow, ^fast
^slow:
  call @stop() : () -> ()
  return
^fast:
  return
}

// CHECK-LABEL: @several_returns_meet_again
// CHECK-NEXT: call @asked
// CHECK: gc.statepoint @stop() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: br ^[[DONE:bb[0-9]+]](%[[MOVED]] : !gc.ref)
// CHECK: br ^[[DONE]](%arg0 : !gc.ref)
// CHECK-NEXT: ^[[DONE]](%[[EITHER:.*]]: !gc.ref):
// CHECK-NEXT: return %[[EITHER]]
func.func @several_returns_meet_again(%object: !gc.ref) -> !gc.ref
    attributes {gc.strategy = "mine"} {
  gc.poll
  return %object : !gc.ref
}

// -----

gc.strategy @mine extends "gc-mlir" {poll = @check}
func.func private @asked(!llvm.ptr) -> i1 attributes {gc.leaf}
func.func private @stop()
func.func private @check() {
  %one = arith.constant 1 : i64
  %reason = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  %asked = call @asked(%reason) : (!llvm.ptr) -> i1
  scf.if %asked {
    func.call @stop() : () -> ()
  }
  return
}

// In the loop, the slot would grow the stack on each trip.
// CHECK-LABEL: @stack_slot_goes_to_the_entry
// CHECK-NOT: ^bb
// CHECK: %[[SLOT:.*]] = llvm.alloca
// CHECK: ^bb1
// CHECK: call @asked(%[[SLOT]])
// CHECK-NOT: scf.
// CHECK: gc.statepoint @stop() live(
func.func @stack_slot_goes_to_the_entry(%object: !gc.ref, %count: index) -> !gc.ref
    attributes {gc.strategy = "mine"} {
  affine.for %index = 0 to %count {
    gc.poll
  }
  return %object : !gc.ref
}
