// Which functions are inferred to be leaves. Every statepoint is one that a line below asks for.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --gc-verify=strict -o /dev/null
// RUN: gc-mlir-opt %s --gc-place-safepoints -o %t
// RUN: FileCheck %s --implicit-check-not=gc.statepoint --implicit-check-not=gc.inferred_leaf <%t
// RUN: gc-mlir-opt %t --gc-place-safepoints | diff %t -
// RUN: gc-mlir-opt %t --gc-rewrite --emit=llvm | FileCheck %s --check-prefix=LLVM

module attributes {gc.strategy = "gc-mlir"} {

gc.strategy @unpolled extends "gc-mlir" {polls = false}
gc.strategy @slow_barrier extends "gc-mlir" {write_barrier = @barrier}
gc.strategy @patchable extends "gc-mlir" {infer_leaves = false}
gc.layout @Cell fields(!gc.ref)
func.func private @work()

// CHECK-LABEL: @bottom(
// CHECK-SAME: gc.inferred_leaf
func.func private @bottom() {
  return
}

// A shared library's own calls must reach this body.
// CHECK-LABEL: @middle(
// CHECK-SAME: gc.inferred_leaf
// LLVM: define dso_local void @middle()
func.func @middle() {
  affine.for %trip = 0 to 100 {
    func.call @bottom() : () -> ()
  }
  return
}

// CHECK-LABEL: @top(
// CHECK-SAME: gc.inferred_leaf
func.func private @top() {
  call @middle() : () -> ()
  return
}

// The work of its callees counts.
// CHECK-LABEL: @too_long(
// CHECK: gc.poll
func.func private @too_long() {
  affine.for %trip = 0 to 1000 {
    func.call @top() : () -> ()
  }
  return
}

// CHECK-LABEL: @allocates(
func.func private @allocates() {
  %cell = gc.alloc @Cell : !gc.ref
  return
}

// CHECK-LABEL: @collects_in_dead_code(
// CHECK: gc.statepoint @work
func.func private @collects_in_dead_code() {
  %false = arith.constant false
  cf.cond_br %false, ^dead, ^done
^dead:
  call @work() : () -> ()
  cf.br ^done
^done:
  return
}

// CHECK-LABEL: @recursive(
// CHECK: gc.statepoint @recursive
func.func private @recursive() {
  call @recursive() : () -> ()
  return
}

// CHECK-LABEL: @recursive_without_polls(
// CHECK-SAME: gc.inferred_leaf
func.func private @recursive_without_polls() attributes {gc.strategy = "unpolled"} {
  call @recursive_without_polls() : () -> ()
  return
}

// The second is judged first, before it is known that the first collects.
// CHECK-LABEL: @first_of_a_cycle(
// CHECK: gc.statepoint @second_of_a_cycle
// CHECK: gc.statepoint @work
func.func private @first_of_a_cycle() attributes {gc.strategy = "unpolled"} {
  call @second_of_a_cycle() : () -> ()
  call @work() : () -> ()
  return
}

// CHECK: gc.statepoint @first_of_a_cycle
func.func private @second_of_a_cycle() attributes {gc.strategy = "unpolled"} {
  call @first_of_a_cycle() : () -> ()
  return
}

// CHECK-LABEL: @barrier(
func.func private @barrier(%object: !gc.ref, %slot: !gc.ref, %value: !gc.ref) {
  call @work() : () -> ()
  return
}

// CHECK-LABEL: @barrier_collects(
func.func private @barrier_collects(%cell: !gc.ref) attributes {gc.strategy = "slow_barrier"} {
  gc.store %cell, %cell field @Cell[0] : !gc.ref, !gc.ref
  return
}

llvm.func weak @weak() { llvm.return }
llvm.func linkonce_odr @one_of_many() { llvm.return }
llvm.func @interposable() { llvm.return }
func.func private @patched() { return }
func.func private @opted_out() attributes {gc.strategy = "patchable"} { return }
func.func private @waits_to_attach() attributes {gc.callback} { return }

// CHECK-LABEL: @hidden(
// CHECK-SAME: gc.inferred_leaf
llvm.func hidden @hidden() { llvm.return }

// CHECK-LABEL: @local(
// CHECK-SAME: gc.inferred_leaf
llvm.func @local() attributes {dso_local} { llvm.return }

// CHECK-LABEL: @caller(
// CHECK: gc.statepoint @allocates
// CHECK: gc.statepoint @weak
// CHECK: gc.statepoint @one_of_many
// CHECK: gc.statepoint @interposable
// CHECK: gc.statepoint @patched
func.func @caller() {
  call @top() : () -> ()
  call @allocates() : () -> ()
  llvm.call @weak() : () -> ()
  llvm.call @one_of_many() : () -> ()
  llvm.call @interposable() : () -> ()
  call @patched() {gc.passthrough = [["statepoint-num-patch-bytes", "5"]]} : () -> ()
  llvm.call @hidden() : () -> ()
  llvm.call @local() : () -> ()
  return
}

}
