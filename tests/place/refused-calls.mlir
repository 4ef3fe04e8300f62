// Calls that may collect, but that a statepoint cannot stand for.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-place-safepoints
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-rewrite

llvm.func @work()
llvm.func @unknown_bundle(%number: i32) attributes {gc.strategy = "gc-mlir"} {
  // expected-error @+1 {{llvm.call cannot be a statepoint: it has the operand bundle "custom"}}
  llvm.call @work() ["custom"(%number : i32)] : () -> ()
  llvm.return
}

// -----

llvm.func @work()
llvm.func @id_that_is_no_number() attributes {gc.strategy = "gc-mlir"} {
  // expected-error @+1 {{"statepoint-id" cannot be "seven"}}
  llvm.call @work() {gc.passthrough = [["statepoint-id", "seven"]]} : () -> ()
  llvm.return
}

// -----

llvm.func @work()
llvm.func @negative_patch_bytes() attributes {gc.strategy = "gc-mlir"} {
  // expected-error @+1 {{"statepoint-num-patch-bytes" cannot be "-4"}}
  llvm.call @work() {gc.passthrough = [["statepoint-num-patch-bytes", "-4"]]} : () -> ()
  llvm.return
}

// -----

llvm.func @work() attributes {passthrough = [["deopt-lowering", "live-out"]]}
llvm.func @unknown_deopt_lowering() attributes {gc.strategy = "gc-mlir"} {
  // expected-error @+1 {{"deopt-lowering" cannot be "live-out"}}
  llvm.call @work() : () -> ()
  llvm.return
}

// -----

llvm.func @work()
llvm.func @personality(...) -> i32
llvm.func @token_in_use() attributes {gc.strategy = "gc-mlir", personality = @personality} {
  // expected-error @+1 {{llvm.invoke cannot be a statepoint: it unwinds to a pad whose token is in use}}
  llvm.invoke @work() to ^again unwind ^caught : () -> ()
^again:
  llvm.invoke @work() to ^done unwind ^caught {gc.leaf} : () -> ()
^caught:
  %token = llvm.landingpad cleanup : !llvm.token
  llvm.resume %token : !llvm.token
^done:
  llvm.return
}
