// What follows a function's call of itself runs first only if it cannot trap. Here it never runs.
//
// RUN: for op in remsi remui floordivsi ceildivsi ceildivui; do \
// RUN:   sed "s/arith.remsi %hundred/arith.$op %hundred/" %s > %t.mlir; \
// RUN:   status 7 gc-mlir run -O2 %t.mlir; \
// RUN: done
//
// A constant divisor does not stop it.
// RUN: sed 's/remsi %hundred, %fewer/remsi %fewer, %hundred/' %s | gc-mlir-opt --gc-optimise | FileCheck %s
// CHECK-LABEL: func.func @total(
// CHECK-NOT: call @total
// CHECK-LABEL: func.func @main(

module attributes {gc.strategy = "gc-mlir"} {
  func.func private @exit(i32)

  func.func @total(%count: i32) -> i32 attributes {no_inline} {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %seven = arith.constant 7 : i32
    %hundred = arith.constant 100 : i32
    %is_done = arith.cmpi eq, %count, %zero : i32
    %total = scf.if %is_done -> i32 {
      func.call @exit(%seven) : (i32) -> ()
      scf.yield %zero : i32
    } else {
      %fewer = arith.subi %count, %one : i32
      %rest = func.call @total(%fewer) : (i32) -> i32
      %part = arith.remsi %hundred, %fewer : i32
      %sum = arith.addi %rest, %part : i32
      scf.yield %sum : i32
    }
    return %total : i32
  }

  func.func @main(%count: i32) -> i32 {
    %total = call @total(%count) : (i32) -> i32
    return %total : i32
  }
}
