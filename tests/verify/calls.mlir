// RUN: gc-mlir-opt %s --split-input-file --gc-verify=strict --verify-diagnostics -o /dev/null
//
// Only the strict verifier minds a call that has not been rewritten.
// RUN: gc-mlir-opt examples/relocation.mlir --gc-verify -o /dev/null
// RUN: status 1 gc-mlir-opt examples/relocation.mlir --gc-verify=strict -o /dev/null

gc.layout @Box fields(i64)
func.func private @work()
func.func private @quick() attributes {gc.leaf}

func.func @unfinished() {
  // expected-error @+1 {{this func.call may collect, but has no roots}}
  call @work() : () -> ()
  // expected-error @+1 {{this gc.statepoint may collect, but has no roots}}
  gc.statepoint @work() pending : () -> ()
  // expected-error @+1 {{this gc.alloc may collect, but has no roots}}
  %box = gc.alloc @Box : !gc.ref
  call @quick() : () -> ()
  return
}

// -----

func.func private @work()

// expected-error @+1 {{a leaf function may collect}}
func.func @false_leaf() attributes {gc.leaf} {
  // expected-note @+1 {{objects may move here}}
  gc.statepoint @work() : () -> ()
  return
}

func.func @collects() {
  // expected-note @+1 {{objects may move here}}
  gc.statepoint @work() : () -> ()
  return
}

func.func @quiet() {
  return
}

func.func @caller() {
  call @quiet() {gc.leaf} : () -> ()
  // expected-error @+1 {{this leaf call may collect}}
  call @collects() {gc.leaf} : () -> ()
  return
}
