// RUN: gc-mlir-opt %s --verify-diagnostics --emit=llvm

module {
  // expected-error @+1 {{LLVM IR has no nested modules}}
  module @inner {
    llvm.func @would_be_lost() {
      llvm.return
    }
  }
}
