// Which loops go without a poll. In each run, every poll is one that a line below asks for.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry \
// RUN:   | FileCheck %s --implicit-check-not=gc.poll --check-prefixes=CHECK,UNKNOWN,OVER16
// RUN: sed 's/= "gc-mlir"/= "statepoint-example"/' %s | gc-mlir-opt --gc-place-safepoints=no-entry \
// RUN:   | FileCheck %s --implicit-check-not=gc.poll --check-prefixes=CHECK,ARMS
// RUN: gc-mlir-opt %s --gc-place-safepoints='no-entry counted-loop-trip-width=32' \
// RUN:   | FileCheck %s --implicit-check-not=gc.poll --check-prefixes=CHECK,UNKNOWN
// RUN: sed 's/= "gc-mlir"/= "patient"/' %s | gc-mlir-opt --gc-place-safepoints=no-entry \
// RUN:   | FileCheck %s --implicit-check-not=gc.poll --check-prefixes=CHECK,UNKNOWN
// RUN: gc-mlir-opt %s --gc-place-safepoints='no-entry no-call' \
// RUN:   | FileCheck %s --implicit-check-not=gc.poll --check-prefixes=CHECK,UNKNOWN,OVER16,ARMS,CALL
// RUN: gc-mlir-opt %s --gc-place-safepoints='no-entry all-backedges' \
// RUN:   | FileCheck %s --implicit-check-not=gc.poll --check-prefixes=CHECK,UNKNOWN,OVER16,ARMS,CALL,SHORT

module attributes {gc.strategy = "gc-mlir"} {

gc.strategy @patient extends "gc-mlir" {counted_loop_trip_width = 32}
func.func private @work()
func.func private @leaf() attributes {gc.leaf}
func.func private @gc.safepoint_poll() {
  call @work() : () -> ()
  return
}

// CHECK-LABEL: @polling
// CHECK-NEXT: gc.poll
func.func private @polling() {
  gc.poll
  return
}

// CHECK-LABEL: @trip_count_fits_16_bits
// SHORT: gc.poll
func.func @trip_count_fits_16_bits() {
  affine.for %index = 0 to 65535 {
  }
  return
}

// CHECK-LABEL: @trip_count_needs_17_bits
// OVER16: gc.poll
func.func @trip_count_needs_17_bits() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = arith.constant 65536 : index
  scf.for %index = %zero to %count step %one {
  }
  return
}

// CHECK-LABEL: @trip_count_needs_33_bits
// CHECK: gc.poll
func.func @trip_count_needs_33_bits() {
  affine.for %index = 0 to 4294967297 {
  }
  return
}

// CHECK-LABEL: @counter_of_32_bits
// OVER16: gc.poll
func.func @counter_of_32_bits(%from: i32, %to: i32, %step: i32) {
  scf.for %index = %from to %to step %step : i32 {
  }
  return
}

// CHECK-LABEL: @call_on_every_trip
// CALL: gc.poll
func.func @call_on_every_trip() {
  cf.br ^loop
^loop:
  call @polling() : () -> ()
  cf.br ^loop
}

// It may be a short leaf of another module.
// CHECK-LABEL: @call_of_an_unknown_function
// UNKNOWN: gc.poll
func.func @call_of_an_unknown_function() {
  cf.br ^loop
^loop:
  call @work() : () -> ()
  cf.br ^loop
}

// CHECK-LABEL: @leaf_call_does_not_count
// CHECK: gc.poll
func.func @leaf_call_does_not_count() {
  cf.br ^loop
^loop:
  call @leaf() : () -> ()
  cf.br ^loop
}

// CHECK-LABEL: @call_on_one_arm
// CHECK: gc.poll
func.func @call_on_one_arm(%count: index, %which: i1) {
  affine.for %index = 0 to %count {
    scf.if %which {
      func.call @polling() : () -> ()
    }
  }
  return
}

// LLVM wants one call that dominates the latch.
// CHECK-LABEL: @calls_on_both_arms
// ARMS: gc.poll
func.func @calls_on_both_arms(%which: i1) {
  cf.br ^loop
^loop:
  cf.cond_br %which, ^left, ^right
^left:
  call @polling() : () -> ()
  cf.br ^latch
^right:
  call @polling() : () -> ()
  cf.br ^latch
^latch:
  cf.br ^loop
}

// CHECK-LABEL: @calls_on_both_structured_arms
// ARMS: gc.poll
func.func @calls_on_both_structured_arms(%count: index, %which: i1) {
  affine.for %index = 0 to %count {
    scf.if %which {
      func.call @polling() : () -> ()
    } else {
      func.call @polling() : () -> ()
    }
  }
  return
}

}
