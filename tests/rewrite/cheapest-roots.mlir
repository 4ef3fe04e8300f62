// RUN: gc-mlir-opt %s --gc-rewrite --gc-verify=strict | FileCheck %s

func.func private @work()

// CHECK-LABEL: @few_relocates_stay(
// CHECK-NOT: gc.spill
// CHECK: gc.relocate
func.func @few_relocates_stay(%p: !gc.ref) -> !gc.ref {
  call @work() : () -> ()
  call @work() : () -> ()
  return %p : !gc.ref
}

// The calls use the frame. The loop has its reference in a register, and its poll saves that.
// CHECK-LABEL: @slow_paths_keep_registers(
// CHECK-COUNT-4: gc.statepoint @work() slots [0, 1, 2, 3] :
// CHECK-NEXT: gc.reload
// CHECK-NOT: gc.reload
// CHECK: gc.statepoint @gc_mlir_poll_slow() live(%{{[0-9]+}} : !gc.ref) slots [{{[0-3]}}, {{[0-3]}}, {{[0-3]}}]
func.func @slow_paths_keep_registers(%p: !gc.ref, %q: !gc.ref, %r: !gc.ref, %s: !gc.ref)
    -> (!gc.ref, !gc.ref, !gc.ref) {
  call @work() : () -> ()
  call @work() : () -> ()
  call @work() : () -> ()
  call @work() : () -> ()
  cf.br ^loop
^loop:
  gc.poll
  %again = gc.load %p : !gc.ref -> i1
  cf.cond_br %again, ^loop, ^done
^done:
  return %q, %r, %s : !gc.ref, !gc.ref, !gc.ref
}
