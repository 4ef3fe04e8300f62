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

llvm.func @llvm.experimental.deoptimize.isVoid(...)
llvm.func @collecting_intrinsic() attributes {gc.strategy = "gc-mlir"} {
  // expected-error @+1 {{it calls an intrinsic that may collect}}
  llvm.call @llvm.experimental.deoptimize.isVoid() vararg(!llvm.func<void (...)>) : () -> ()
  llvm.return
}

// -----

llvm.func @work()
llvm.func @personality(...) -> i32
llvm.func @call_with_successors() attributes {gc.strategy = "gc-mlir", personality = @personality} {
  // expected-error @+1 {{llvm.invoke cannot be a statepoint: it has regions or successors}}
  llvm.invoke @work() to ^done unwind ^caught : () -> ()
^caught:
  %exception = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
  llvm.return
^done:
  llvm.return
}
