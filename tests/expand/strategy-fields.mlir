// The fields of a strategy that say what gets relocated.
//
// RUN: gc-mlir-opt %s --gc-rewrite | FileCheck %s

gc.strategy @plain extends "gc-mlir" {roots = "relocates"}
gc.strategy @two_spaces extends "gc-mlir" {references = [!llvm.ptr<2>]}
gc.strategy @moving_null extends "gc-mlir" {null_survives = false}
gc.strategy @moving_undef extends "gc-mlir" {undef_survives = false}
gc.strategy @moving_constants extends "gc-mlir" {constants_move = true}
func.func private @work()

// CHECK-LABEL: func.func @under_plain
// CHECK: gc.statepoint @work() : () -> ()
func.func @under_plain(%other: !llvm.ptr<2>)
    -> (!llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>)
    attributes {gc.strategy = "plain"} {
  %null = gc.null : !gc.ref
  %undef = llvm.mlir.undef : !llvm.ptr<1>
  %address = llvm.mlir.constant(4096 : i64) : i64
  %constant = llvm.inttoptr %address : i64 to !llvm.ptr<1>
  call @work() : () -> ()
  return %other, %null, %undef, %constant : !llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>
}

// CHECK-LABEL: func.func @under_two_spaces
// CHECK: gc.statepoint @work() live(%arg0 : !llvm.ptr<2>)
func.func @under_two_spaces(%other: !llvm.ptr<2>)
    -> (!llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>)
    attributes {gc.strategy = "two_spaces"} {
  %null = gc.null : !gc.ref
  %undef = llvm.mlir.undef : !llvm.ptr<1>
  %address = llvm.mlir.constant(4096 : i64) : i64
  %constant = llvm.inttoptr %address : i64 to !llvm.ptr<1>
  call @work() : () -> ()
  return %other, %null, %undef, %constant : !llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>
}

// CHECK-LABEL: func.func @under_moving_null
// An undefined reference has become null.
// CHECK: gc.statepoint @work() live(%0, %1 : !gc.ref, !llvm.ptr<1>)
func.func @under_moving_null(%other: !llvm.ptr<2>)
    -> (!llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>)
    attributes {gc.strategy = "moving_null"} {
  %null = gc.null : !gc.ref
  %undef = llvm.mlir.undef : !llvm.ptr<1>
  %address = llvm.mlir.constant(4096 : i64) : i64
  %constant = llvm.inttoptr %address : i64 to !llvm.ptr<1>
  call @work() : () -> ()
  return %other, %null, %undef, %constant : !llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>
}

// CHECK-LABEL: func.func @under_moving_undef
// CHECK: gc.statepoint @work() live(%1 : !llvm.ptr<1>)
func.func @under_moving_undef(%other: !llvm.ptr<2>)
    -> (!llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>)
    attributes {gc.strategy = "moving_undef"} {
  %null = gc.null : !gc.ref
  %undef = llvm.mlir.undef : !llvm.ptr<1>
  %address = llvm.mlir.constant(4096 : i64) : i64
  %constant = llvm.inttoptr %address : i64 to !llvm.ptr<1>
  call @work() : () -> ()
  return %other, %null, %undef, %constant : !llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>
}

// CHECK-LABEL: func.func @under_moving_constants
// CHECK: gc.statepoint @work() live(%3 : !llvm.ptr<1>)
func.func @under_moving_constants(%other: !llvm.ptr<2>)
    -> (!llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>)
    attributes {gc.strategy = "moving_constants"} {
  %null = gc.null : !gc.ref
  %undef = llvm.mlir.undef : !llvm.ptr<1>
  %address = llvm.mlir.constant(4096 : i64) : i64
  %constant = llvm.inttoptr %address : i64 to !llvm.ptr<1>
  call @work() : () -> ()
  return %other, %null, %undef, %constant : !llvm.ptr<2>, !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>
}
