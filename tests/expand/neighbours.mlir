// Allocations with no safepoint between them share one test of the buffer.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --gc-verify=strict | FileCheck %s --implicit-check-not='statepoint @gc_mlir_allocate_slow'

gc.layout @Box fields(i64)
gc.layout @Cell fields(!gc.ref, !gc.ref)
func.func private @work()

// CHECK-LABEL: @cons(
// CHECK: %[[BOTH:.*]] = llvm.mlir.constant(40 : i64)
// CHECK: statepoint @gc_mlir_allocate_slow(%[[BOTH]])
// CHECK: gc.from_address
// CHECK: statepoint @work
// CHECK: statepoint @gc_mlir_allocate_slow
func.func @cons(%n: i64, %rest: !gc.ref) -> !gc.ref {
  %box = gc.new @Box(%n) : (i64) -> !gc.ref
  %cell = gc.new @Cell(%box, %rest) : (!gc.ref, !gc.ref) -> !gc.ref
  call @work() : () -> ()
  %other = gc.new @Cell(%box, %cell) : (!gc.ref, !gc.ref) -> !gc.ref
  return %other : !gc.ref
}

// A second rewrite sees two objects.
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --gc-rewrite --gc-verify=strict -o /dev/null
