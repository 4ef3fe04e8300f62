// RUN: gc-mlir-opt %s --verify-diagnostics --allow-unregistered-dialect --gc-lower

func.func @op_without_a_lowering() {
  // expected-error @+1 {{cannot lower other.op to the LLVM dialect}}
  "other.op"() : () -> ()
  return
}
