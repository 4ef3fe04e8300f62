// RUN: gc-mlir-opt %s --gc-place-safepoints | FileCheck %s --implicit-check-not=gc.poll
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry | status 1 grep gc.poll

func.func private @work()

// CHECK-LABEL: @short_leaf_does_not_poll
func.func @short_leaf_does_not_poll(%object: !gc.ref) -> i1 {
  %absent = gc.is_null %object : !gc.ref
  return %absent : i1
}

// Unbounded recursion passes a poll on each level.
// CHECK-LABEL: @poll_precedes_the_first_call
// CHECK-NEXT: gc.poll
// CHECK-NEXT: gc.statepoint @poll_precedes_the_first_call() pending
// CHECK-NEXT: gc.statepoint @work() pending
func.func @poll_precedes_the_first_call() {
  call @poll_precedes_the_first_call() : () -> ()
  call @work() : () -> ()
  return
}

// CHECK-LABEL: @base_case_does_not_poll
// CHECK: } else {
// CHECK-NEXT: gc.poll
func.func @base_case_does_not_poll(%done: i1) {
  scf.if %done {
  } else {
    func.call @base_case_does_not_poll(%done) : (i1) -> ()
    func.call @base_case_does_not_poll(%done) : (i1) -> ()
  }
  return
}

// All its callers are known, and they poll for it.
// CHECK-LABEL: @private_helper(
func.func private @private_helper() {
  call @work() : () -> ()
  return
}

// CHECK-LABEL: @helper_of_unknown_callers
// CHECK-NEXT: gc.poll
func.func private @helper_of_unknown_callers() {
  call @work() : () -> ()
  return
}

// CHECK-LABEL: @exported_caller
// CHECK: gc.poll
// CHECK-NEXT: gc.statepoint @private_helper
func.func @exported_caller() -> (() -> ()) {
  %address = constant @helper_of_unknown_callers : () -> ()
  call @private_helper() : () -> ()
  return %address : () -> ()
}

// CHECK-LABEL: @ping(
func.func private @ping() {
  call @pong() : () -> ()
  return
}

// One poll is enough for a cycle of calls.
// CHECK-LABEL: @pong() attr
// CHECK-NEXT: gc.poll
func.func private @pong() {
  call @ping() : () -> ()
  return
}

// Nothing may stand between the call and the return, and the caller has no roots left.
// CHECK-LABEL: @poll_precedes_a_guaranteed_tail_call
// CHECK-NEXT: gc.poll
// CHECK-NEXT: llvm.call musttail
// CHECK-NEXT: llvm.return
llvm.func @poll_precedes_a_guaranteed_tail_call() {
  llvm.call musttail @poll_precedes_a_guaranteed_tail_call() : () -> ()
  llvm.return
}

// CHECK-LABEL: @leaf_does_not_poll
func.func @leaf_does_not_poll() attributes {gc.leaf} {
  cf.br ^forever
^forever:
  cf.br ^forever
}
