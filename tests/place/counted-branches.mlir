// A counted loop is exempt when it is written with branches too.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry | FileCheck %s --implicit-check-not=gc.poll
// RUN: gc-mlir-opt %s --gc-place-safepoints='no-entry all-backedges' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SHORT

// CHECK-LABEL: @counted_loop_of_branches
// SHORT: gc.poll
func.func @counted_loop_of_branches() attributes {gc.strategy = "gc-mlir"} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %count = arith.constant 10 : i64
  cf.br ^loop(%zero : i64)
^loop(%index: i64):
  %next = arith.addi %index, %one : i64
  %again = arith.cmpi slt, %next, %count : i64
  cf.cond_br %again, ^loop(%next : i64), ^done
^done:
  return
}
