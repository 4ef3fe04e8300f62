// Every one of many frames holds a root when the innermost collects.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines

!box = !gc.ref<@Box>
gc.layout @Box fields(i64)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func private @box(%value: i64) -> !box {
  %box = gc.alloc @Box : !box
  gc.store %value, %box field @Box[0] : i64, !box
  return %box : !box
}

func.func private @show(%box: !box) {
  %value = gc.load %box field @Box[0] : !box -> i64
  call @print(%value) : (i64) -> ()
  return
}

func.func @descend(%depth: i64, %box: !box) -> i64 attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %bottom = arith.cmpi eq, %depth, %zero : i64
  %below = scf.if %bottom -> i64 {
    func.call @gc_mlir_collect() : () -> ()
    scf.yield %zero : i64
  } else {
    %less = arith.subi %depth, %one : i64
    %own = func.call @box(%depth) : (i64) -> !box
    %sum = func.call @descend(%less, %own) : (i64, !box) -> i64
    scf.yield %sum : i64
  }
  %value = gc.load %box field @Box[0] : !box -> i64
  %total = arith.addi %below, %value : i64
  return %total : i64
}

// CHECK: 125250
func.func @main() {
  %zero = arith.constant 0 : i64
  %depth = arith.constant 500 : i64
  %box = call @box(%zero) : (i64) -> !box
  %sum = call @descend(%depth, %box) : (i64, !box) -> i64
  call @print(%sum) : (i64) -> ()
  return
}

// Stress would take time quadratic in this depth.
// RUN: sed 's/constant 500 /constant 50000 /' %s | gc-mlir run - %S/inputs/print.c \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=DEEPER
// DEEPER: 1250025000
