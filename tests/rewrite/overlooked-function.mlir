// Naming a strategy on one function leaves the others without. That must not pass in silence.
//
// RUN: gc-mlir-opt %s --gc-rewrite --verify-diagnostics -o /dev/null

llvm.func @work()

llvm.func @managed() attributes {gc.strategy = "gc-mlir"} {
  llvm.return
}

// expected-warning @+1 {{this function has references and calls, but no strategy}}
llvm.func @overlooked(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
  llvm.call @work() : () -> ()
  llvm.return %object : !llvm.ptr<1>
}

llvm.func @without_calls(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
  llvm.return %object : !llvm.ptr<1>
}

llvm.func @without_references() {
  llvm.call @work() : () -> ()
  llvm.return
}
