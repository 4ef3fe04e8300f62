// Every cycle gets a poll, however it is written.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry | FileCheck %s --implicit-check-not=gc.poll
// RUN: gc-mlir-opt %s --gc-place-safepoints='no-entry no-backedge' | status 1 grep gc.poll
// Running twice changes nothing.
// RUN: gc-mlir-opt %s --gc-place-safepoints -o %t
// RUN: gc-mlir-opt %t --gc-place-safepoints | diff %t -

module attributes {gc.strategy = "gc-mlir"} {

// CHECK-LABEL: @diamond_is_no_cycle
func.func @diamond_is_no_cycle(%which: i1) {
  cf.cond_br %which, ^left, ^join
^left:
  cf.br ^join
^join:
  return
}

// CHECK-LABEL: @self_loop
// CHECK: ^bb1:
// CHECK-NEXT: gc.poll
// CHECK-NEXT: llvm.cond_br
llvm.func @self_loop(%again: i1) {
  llvm.br ^loop
^loop:
  llvm.cond_br %again, ^loop, ^done
^done:
  llvm.return
}

// CHECK-LABEL: @latches_share_a_poll
// CHECK: ^bb1:
// CHECK-NEXT: gc.poll
func.func @latches_share_a_poll(%which: i1) {
  cf.br ^header
^header:
  cf.cond_br %which, ^left, ^right
^left:
  cf.br ^header
^right:
  cf.br ^header
}

// Neither block dominates the other, so there is no natural loop.
// CHECK-LABEL: @irreducible_loop_gets_a_poll
// CHECK: ^bb1:
// CHECK: gc.poll
func.func @irreducible_loop_gets_a_poll(%which: i1) {
  cf.cond_br %which, ^ping, ^pong
^ping:
  cf.br ^pong
^pong:
  cf.br ^ping
}

// The inner loop may make no trip, so its poll does not serve the outer one.
// CHECK-LABEL: @nested_loops_poll_each
// CHECK: scf.for
// CHECK-NEXT: affine.for
// CHECK-NEXT: gc.poll
// CHECK-NEXT: }
// CHECK-NEXT: gc.poll
func.func @nested_loops_poll_each(%from: index, %to: index, %step: index) {
  scf.for %outer = %from to %to step %step {
    affine.for %inner = 0 to %to {
    }
  }
  return
}

// CHECK-LABEL: @while_loop
// CHECK: } do {
// CHECK-NEXT: gc.poll
func.func @while_loop(%again: i1) {
  scf.while : () -> () {
    scf.condition(%again)
  } do {
    scf.yield
  }
  return
}

// CHECK-LABEL: @cycle_inside_a_region
// CHECK: ^bb1:
// CHECK-NEXT: gc.poll
func.func @cycle_inside_a_region(%again: i1) {
  scf.execute_region {
    cf.br ^loop
  ^loop:
    cf.cond_br %again, ^loop, ^done
  ^done:
    scf.yield
  }
  return
}

// CHECK-LABEL: @parallel_loops
// CHECK: scf.parallel
// CHECK-NEXT: gc.poll
// CHECK: scf.forall
// CHECK-NEXT: gc.poll
func.func @parallel_loops(%from: index, %to: index, %step: index) {
  scf.parallel (%index) = (%from) to (%to) step (%step) {
  }
  scf.forall (%index) in (%to) {
  }
  return
}

// The poll belongs in the body, not in the region that combines the results.
// CHECK-LABEL: @parallel_reduction
// CHECK: scf.parallel
// CHECK-NEXT: gc.poll
// CHECK-NEXT: scf.reduce
func.func @parallel_reduction(%from: index, %to: index, %step: index) -> index {
  %sum = scf.parallel (%index) = (%from) to (%to) step (%step) init (%from) -> index {
    scf.reduce(%index : index) {
    ^combine(%left: index, %right: index):
      %both = arith.addi %left, %right : index
      scf.reduce.return %both : index
    }
  }
  return %sum : index
}

}
