// RUN: gc-mlir-opt %s --gc-place-safepoints | FileCheck %s --implicit-check-not=gc.poll
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry | status 1 grep gc.poll

func.func private @work()

// CHECK-LABEL: @straight_line_polls_once
// CHECK: gc.poll
// CHECK-NEXT: return
func.func @straight_line_polls_once(%object: !gc.ref) -> i1 {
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
