// A derived pointer in the deopt state of a poll moves with its object, on each trip of a loop.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: gc-mlir-opt %s --gc-place-safepoints | FileCheck %s --check-prefix=PLACED
// RUN: gc-mlir-opt %s --canonicalize --cse --remove-dead-values --gc-place-safepoints \
// RUN:   | FileCheck %s --check-prefix=PLACED
// CHECK: 4950

module attributes {gc.strategy = "resumable"} {
  gc.strategy @resumable extends "gc-mlir" {deopt_on_polls = true, counted_loop_trip_width = 0}
  gc.layout @Box fields(i64, i64)
  func.func private @print(i64)

  // PLACED: gc.poll deopt()
  // PLACED: gc.poll deopt(%{{.*}}, %{{.*}} : !gc.ref, i64)
  func.func @main() {
    %empty = gc.deopt_state()
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %count = arith.constant 100 : i64
    %box = gc.alloc @Box : !gc.ref<@Box>
    %slot = gc.derive %box field @Box[1] : !gc.ref<@Box> -> !gc.ref
    cf.br ^loop(%zero : i64)
  ^loop(%index: i64):
    %sum = gc.load %slot : !gc.ref -> i64
    %more = arith.addi %sum, %index : i64
    gc.store %more, %slot : i64, !gc.ref
    %next = arith.addi %index, %one : i64
    %state = gc.deopt_state(%slot, %next : !gc.ref, i64)
    %again = arith.cmpi slt, %next, %count : i64
    cf.cond_br %again, ^loop(%next : i64), ^done
  ^done:
    %total = gc.load %box field @Box[1] : !gc.ref<@Box> -> i64
    call @print(%total) : (i64) -> ()
    return
  }
}
