// RUN: gc-mlir-opt %s --verify-diagnostics --allow-unregistered-dialect --gc-verify=strict

gc.strategy @toy extends "gc-mlir" {allocating_ops = ["toy.new"]}
func.func @not_rewritten() attributes {gc.strategy = "toy"} {
  // expected-error @+1 {{this toy.new may collect, but has no roots}}
  %new = "toy.new"() : () -> !gc.ref
  return
}
