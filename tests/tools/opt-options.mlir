// The options that gc-mlir-opt shares with mlir-opt.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry --gc-rewrite -o %t | count 0
// RUN: FileCheck %s < %t
// CHECK: gc.relocate
//
// Standard input, one dash, and a pipeline all give the same.
// RUN: gc-mlir-opt -gc-place-safepoints=no-entry -gc-rewrite < %s | diff %t -
// RUN: gc-mlir-opt - --gc-place-safepoints=no-entry --gc-rewrite -o - < %s | diff %t -
// RUN: gc-mlir-opt %s --pass-pipeline='builtin.module(gc-place-safepoints{no-entry},gc-rewrite)' \
// RUN:   | diff %t -
// RUN: gc-mlir-opt %s --gc-rewrite --verify-each | diff <(sed 's/ attributes {gc.placed}//' %t) -
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry --gc-rewrite --verify-each=false | diff %t -
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --cse --gc-rewrite --mlir-print-ir-after-all 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=AFTER
// AFTER: IR Dump After {{.*}}gc-place-safepoints
// AFTER: pending
// AFTER: IR Dump After {{.*}}cse
// AFTER: IR Dump After {{.*}}gc-rewrite
// AFTER: gc.relocate
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --gc-lower --mlir-timing 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=TIMING
// TIMING: %) gc-place-safepoints
// TIMING: %) gc-rewrite
// TIMING: %) gc-lower
//
// RUN: gc-mlir-opt %s --gc-rewrite --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// GENERIC: "gc.relocate"(%{{.*}}) <{base = 0 : i32, derived = 0 : i32}>
//
// RUN: gc-mlir-opt %s --mlir-print-debuginfo | FileCheck %s --check-prefix=LOCATION
// LOCATION: loc("tests/tools/opt-options.mlir":[[#@LINE+6]]:3)
//
// RUN: echo '"other.op"() : () -> ()' | status 1 gc-mlir-opt
// RUN: echo '"other.op"() : () -> ()' | gc-mlir-opt --allow-unregistered-dialect | grep other.op
func.func private @work()
func.func @keep(%object: !gc.ref) -> !gc.ref {
  call @work() : () -> ()
  return %object : !gc.ref
}
