// Only functions whose strategy asks for safepoints get them.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-place-safepoints \
// RUN:   | FileCheck %s --implicit-check-not=gc.poll --implicit-check-not=gc.statepoint

gc.strategy @quiet extends "gc-mlir" {polls = false}
llvm.func @work()

// CHECK-LABEL: @calls_are_marked_without_polls
// CHECK-NEXT: gc.statepoint @work
llvm.func @calls_are_marked_without_polls() attributes {gc.strategy = "quiet"} {
  llvm.call @work() : () -> ()
  llvm.return
}

// CHECK-LABEL: @ocaml_is_untouched
llvm.func @ocaml_is_untouched() attributes {garbageCollector = "ocaml"} {
  llvm.call @work() : () -> ()
  llvm.return
}

// CHECK-LABEL: @shadow_stack_is_untouched
llvm.func @shadow_stack_is_untouched() attributes {garbageCollector = "shadow-stack"} {
  llvm.call @work() : () -> ()
  llvm.return
}

// CHECK-LABEL: @function_without_a_strategy_is_untouched
llvm.func @function_without_a_strategy_is_untouched() {
  llvm.call @work() : () -> ()
  llvm.return
}

// -----

// A poll inside the poll function, or inside what it calls, would never end.
module attributes {gc.strategy = "coreclr"} {
  // CHECK-LABEL: func.func @stop
  func.func @stop() {
    return
  }
  // CHECK-LABEL: func.func @gc.safepoint_poll
  func.func @gc.safepoint_poll() {
    call @stop() : () -> ()
    return
  }
  // CHECK-LABEL: @strategy_comes_from_the_module
  // CHECK-NEXT: gc.poll
  func.func @strategy_comes_from_the_module() {
    return
  }
}

// -----

// expected-warning @+1 {{no function is managed}}
module {
  func.func @nothing_managed() {
    return
  }
}

// -----

// expected-error @+1 {{unknown strategy "boehm"}}
llvm.func @unknown_name() attributes {garbageCollector = "boehm"} {
  llvm.return
}

// -----

llvm.func @no_poll_function() attributes {garbageCollector = "statepoint-example"} {
  // expected-error @+1 {{the poll function @gc.safepoint_poll of strategy "statepoint-example" is missing}}
  llvm.return
}

// -----

// expected-error @+1 {{has no body}}
llvm.func @gc.safepoint_poll()
llvm.func @declared_poll_function() attributes {garbageCollector = "coreclr"} {
  llvm.return
}

// -----

// expected-error @+1 {{has the wrong type}}
llvm.func @gc.safepoint_poll(%unexpected: i32) {
  llvm.return
}
llvm.func @ill_typed_poll_function() attributes {garbageCollector = "coreclr"} {
  llvm.return
}
