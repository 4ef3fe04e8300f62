// Upstream's inliner keeps each call that means more than its callee's body, and each function
// that the passes will call. It leaves no trace of having been held back.
//
// RUN: gc-mlir-opt %s --split-input-file --inline | FileCheck %s --implicit-check-not=no_inline
// RUN: gc-mlir-opt %s --split-input-file --inline='default-pipeline=cse' \
// RUN:   | FileCheck %s --implicit-check-not=no_inline
// RUN: stock_mlir_opt %s --split-input-file --inline | FileCheck %s --implicit-check-not=no_inline

func.func private @wait()
func.func private @plain() { call @wait() : () -> ()  return }
func.func private @wrapper() { call @wait() : () -> ()  return }
func.func private @called_as_leaf() { call @wait() : () -> ()  return }
func.func private @native() attributes {gc.native} { call @wait() : () -> ()  return }
func.func private @callback() attributes {gc.callback} { call @wait() : () -> ()  return }
func.func private @leaf() attributes {gc.leaf} { call @wait() : () -> ()  return }
func.func private @placed() attributes {gc.placed} { call @wait() : () -> ()  return }
func.func private @other() attributes {gc.strategy = "coreclr"} { call @wait() : () -> ()  return }

// CHECK-LABEL: @boundaries_stay
// CHECK-NEXT: call @wait()
// CHECK-NEXT: call @wrapper() {gc.native}
// CHECK-NEXT: call @called_as_leaf() {gc.leaf}
// CHECK-NEXT: call @native()
// CHECK-NEXT: call @callback()
// CHECK-NEXT: call @leaf()
// CHECK-NEXT: call @placed()
// CHECK-NEXT: call @other()
// CHECK-NEXT: gc.deopt_state
// CHECK-NEXT: gc.call @leaf()
func.func @boundaries_stay() {
  call @plain() : () -> ()
  call @wrapper() {gc.native} : () -> ()
  call @called_as_leaf() {gc.leaf} : () -> ()
  call @native() : () -> ()
  call @callback() : () -> ()
  call @leaf() : () -> ()
  call @placed() : () -> ()
  call @other() : () -> ()
  %state = gc.deopt_state()
  gc.call @leaf() deopt %state : () -> ()
  return
}

// -----

func.func private @wait()
func.func private @wrapper() { call @wait() : () -> ()  return }

// CHECK-LABEL: @indirect_call_stays_native
// CHECK: call{{.*}}() {gc.native}
func.func @indirect_call_stays_native() {
  %callee = constant @wrapper : () -> ()
  call_indirect %callee() {gc.native} : () -> ()
  return
}

// -----

llvm.func @wait()
// CHECK-LABEL: llvm.func @with_state() attributes {always_inline,
llvm.func @with_state() attributes {always_inline, sym_visibility = "private"} {
  llvm.call @wait() : () -> ()
  llvm.return
}
llvm.func @leaf() attributes {passthrough = ["gc-leaf-function"]} {
  llvm.call @wait() : () -> ()
  llvm.return
}
llvm.func @managed() attributes {garbageCollector = "coreclr"} {
  llvm.call @wait() : () -> ()
  llvm.return
}

// CHECK-LABEL: @llvm_spellings_count
// CHECK-NEXT: llvm.call @with_state() ["deopt"(%arg0 : i32)]
// CHECK-NEXT: llvm.call @leaf()
// CHECK-NEXT: llvm.call @managed()
llvm.func @llvm_spellings_count(%state: i32) {
  llvm.call @with_state() ["deopt"(%state : i32)] : () -> ()
  llvm.call @leaf() : () -> ()
  llvm.call @managed() : () -> ()
  llvm.return
}

// -----

// A poll must hold a call, even of a function that does nothing.
func.func private @stop() { return }

// CHECK-LABEL: func.func private @gc.safepoint_poll()
// CHECK-NEXT: call @stop()
func.func private @gc.safepoint_poll() {
  call @stop() : () -> ()
  return
}
