// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --emit=llvm

func.func @op_without_a_lowering() {
  // expected-error @+1 {{cannot lower other.op to the LLVM dialect}}
  "other.op"() : () -> ()
  return
}

// -----

module {
  // expected-error @+1 {{LLVM IR has no nested modules}}
  module @inner {
    llvm.func @would_be_lost() {
      llvm.return
    }
  }
}
