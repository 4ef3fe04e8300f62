// Results come back in registers or through memory, and the references among them are roots.
//
// RUN: for strategy in gc-mlir statepoint-example; do \
// RUN:   native %s %S/inputs/print.c --strategy=$strategy \
// RUN:     | FileCheck %s --match-full-lines; \
// RUN: done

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

func.func private @print_double(f64)

func.func @two(%kept: !box) -> (!box, !box) attributes {no_inline} {
  %two = arith.constant 2 : i64
  %new = call @box(%two) : (i64) -> !box
  return %new, %kept : !box, !box
}

func.func @mixed(%kept: !box) -> (f64, !box, i8, f32) attributes {no_inline} {
  %double = arith.constant 1.5 : f64
  %byte = arith.constant -3 : i8
  %float = arith.constant 2.25 : f32
  call @gc_mlir_collect() : () -> ()
  return %double, %kept, %byte, %float : f64, !box, i8, f32
}

func.func @more_than_fit_in_registers(%first: !box, %second: !box)
    -> (!box, i64, !box, f64, !box, i64, !box) attributes {no_inline} {
  %seven = arith.constant 7 : i64
  %eight = arith.constant 8 : i64
  %half = arith.constant 0.5 : f64
  %third = call @box(%seven) : (i64) -> !box
  %fourth = call @box(%eight) : (i64) -> !box
  return %fourth, %seven, %third, %half, %second, %eight, %first
    : !box, i64, !box, f64, !box, i64, !box
}

func.func @main() {
  %one = arith.constant 1 : i64
  %first = call @box(%one) : (i64) -> !box
  // CHECK:      2
  // CHECK-NEXT: 1
  %pair:2 = call @two(%first) : (!box) -> (!box, !box)
  call @show(%pair#0) : (!box) -> ()
  call @show(%pair#1) : (!box) -> ()

  // CHECK-NEXT: 1.50
  // CHECK-NEXT: 1
  // CHECK-NEXT: -3
  // CHECK-NEXT: 2.25
  %mix:4 = call @mixed(%first) : (!box) -> (f64, !box, i8, f32)
  %byte = arith.extsi %mix#2 : i8 to i64
  %float = arith.extf %mix#3 : f32 to f64
  call @print_double(%mix#0) : (f64) -> ()
  call @show(%mix#1) : (!box) -> ()
  call @print(%byte) : (i64) -> ()
  call @print_double(%float) : (f64) -> ()

  // CHECK-NEXT: 8
  // CHECK-NEXT: 7
  // CHECK-NEXT: 7
  // CHECK-NEXT: 0.50
  // CHECK-NEXT: 2
  // CHECK-NEXT: 8
  // CHECK-NEXT: 1
  %all:7 = call @more_than_fit_in_registers(%first, %pair#0)
    : (!box, !box) -> (!box, i64, !box, f64, !box, i64, !box)
  call @show(%all#0) : (!box) -> ()
  call @print(%all#1) : (i64) -> ()
  call @show(%all#2) : (!box) -> ()
  call @print_double(%all#3) : (f64) -> ()
  call @show(%all#4) : (!box) -> ()
  call @print(%all#5) : (i64) -> ()
  call @show(%all#6) : (!box) -> ()
  return
}
