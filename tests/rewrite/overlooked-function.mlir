// Naming a strategy on one function leaves the others without. That must not pass in silence.
//
// RUN: gc-mlir-opt %s --gc-rewrite --verify-diagnostics -o /dev/null

llvm.func @work()

llvm.func @managed() attributes {gc.strategy = "gc-mlir"} {
  llvm.return
}

// expected-error @+1 {{this function has references and calls, but no strategy}}
llvm.func @overlooked(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
  // expected-note @+1 {{objects may move here}}
  llvm.call @work() : () -> ()
  llvm.return %object : !llvm.ptr<1>
}

llvm.func @done_with_it(%object: !llvm.ptr<1>) -> i64 {
  %value = llvm.load %object : !llvm.ptr<1> -> i64
  llvm.call @work() : () -> ()
  llvm.return %value : i64
}

llvm.func @without_calls(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
  llvm.return %object : !llvm.ptr<1>
}

llvm.func @without_references() {
  llvm.call @work() : () -> ()
  llvm.return
}
