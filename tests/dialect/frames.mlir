// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics | FileCheck %s

func.func private @work()

// CHECK-LABEL: @syntax
// CHECK: gc.root_slot %arg2[%arg3 x !llvm.ptr<1>] as 1 : !llvm.ptr, i64
// CHECK: gc.spill %arg0 into 0 : !gc.ref
// CHECK: gc.distance %arg0 to %arg1 : !gc.ref, !gc.ref
// CHECK: gc.statepoint @work() slots [0, 1] : () -> ()
// CHECK: gc.reload %{{.*}} : !gc.ref
func.func @syntax(%p: !gc.ref, %q: !gc.ref, %memory: !llvm.ptr, %n: i64) {
  gc.root_slot %memory[%n x !llvm.ptr<1>] as 1 : !llvm.ptr, i64
  %s = gc.spill %p into 0 : !gc.ref
  %d = gc.distance %p to %q : !gc.ref, !gc.ref
  %t = gc.statepoint @work() slots [0, 1] : () -> ()
  %r = gc.reload %s : !gc.ref
  return
}

// -----

func.func @misused(%p: !gc.ref) {
  // expected-error @+1 {{has its spill token used by gc.result}}
  %s = gc.spill %p into 0 : !gc.ref
  %r = gc.result %s : !gc.ref
  return
}

// -----

func.func @retyped(%p: !gc.ref) {
  %s = gc.spill %p into 0 : !gc.ref
  // expected-error @+1 {{needs the token of a gc.spill of its own type}}
  %r = gc.reload %s : i64
  return
}

// -----

func.func @no_memory(%n: i64) {
  // expected-error @+1 {{needs the address of stack memory}}
  gc.root_slot %n[%n x !llvm.ptr<1>] as 0 : i64, i64
  return
}
