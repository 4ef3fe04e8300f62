// A strip-mined loop makes each of its trips once, whether it ends before, at or behind the end of
// a strip, and its array moves between strips.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: gc-mlir-opt %s --gc-place-safepoints=statistics -o /dev/null 2>&1 | FileCheck %s --check-prefix=STRIPS
// STRIPS-COUNT-3: strip-mined, with a poll every 32768 trips

gc.layout @Numbers fields() elements(i64)
func.func private @print(i64)

func.func private @fill(%array: !gc.ref, %count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  scf.for %index = %zero to %count step %one : i64 {
    %number = arith.addi %index, %one : i64
    gc.store %number, %array element @Numbers[%index] : i64, !gc.ref
  }
  return
}

func.func private @sum_downwards(%array: !gc.ref, %count: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  cf.br ^test(%count, %zero : i64, i64)
^test(%left: i64, %sum: i64):
  %index = arith.subi %left, %one : i64
  %is_done = arith.cmpi slt, %index, %zero : i64
  cf.cond_br %is_done, ^done, ^body
^body:
  %number = gc.load %array element @Numbers[%index] : !gc.ref -> i64
  %after = arith.addi %sum, %number : i64
  cf.br ^test(%index, %after : i64, i64)
^done:
  return %sum : i64
}

// The end of a whole last strip would not fit the counter.
func.func private @count_to_the_greatest(%count: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %step = arith.constant 1 : i32
  %greatest = arith.constant 2147483647 : i32
  %narrow = arith.trunci %count : i64 to i32
  %first = arith.subi %greatest, %narrow : i32
  %trips = scf.for %index = %first to %greatest step %step iter_args(%before = %zero) -> i64 : i32 {
    %after = arith.addi %before, %one : i64
    scf.yield %after : i64
  }
  return %trips : i64
}

func.func private @show(%count: i64) {
  %array = gc.alloc @Numbers[%count] : !gc.ref
  call @fill(%array, %count) : (!gc.ref, i64) -> ()
  %sum = call @sum_downwards(%array, %count) : (!gc.ref, i64) -> i64
  %trips = call @count_to_the_greatest(%count) : (i64) -> i64
  call @print(%trips) : (i64) -> ()
  call @print(%sum) : (i64) -> ()
  return
}

func.func @main() {
  // CHECK: 0
  // CHECK-NEXT: 0
  %none = arith.constant 0 : i64
  call @show(%none) : (i64) -> ()
  // CHECK-NEXT: 32768
  // CHECK-NEXT: 536887296
  %one_strip = arith.constant 32768 : i64
  call @show(%one_strip) : (i64) -> ()
  // CHECK-NEXT: 32769
  // CHECK-NEXT: 536920065
  %one_more = arith.constant 32769 : i64
  call @show(%one_more) : (i64) -> ()
  // CHECK-NEXT: 100000
  // CHECK-NEXT: 5000050000
  %several = arith.constant 100000 : i64
  call @show(%several) : (i64) -> ()
  return
}
