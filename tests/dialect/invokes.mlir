// The syntax of invokes, and what upstream passes may do to them.
//
// RUN: gc-mlir-opt %s -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --emit=bytecode | gc-mlir-opt | diff %t -
// RUN: gc-mlir-opt %s --canonicalize=region-simplify=aggressive --cse --inline | FileCheck %s --check-prefix=KEPT

llvm.func @personality(...) -> i32
func.func private @work(!gc.ref) -> i64

// CHECK-LABEL: @both_edges
// CHECK: %[[T:.*]] = gc.invoke @work(%arg0) deopt(%arg1 : i32) live(%arg0 : !gc.ref) to ^bb1 unwind ^bb2 {id = 7 : i64} : (!gc.ref) -> i64
// CHECK: gc.result %[[T]] : i64
// CHECK: %[[PAD:[a-z0-9_]*]], %{{.*}} = gc.landingpad %[[T]] cleanup clauses(%{{.*}} : !llvm.ptr) : !llvm.struct<(ptr, i32)>
// CHECK: gc.relocate %[[PAD]][0]
func.func @both_edges(%object: !gc.ref, %state: i32) -> (!gc.ref, i64) attributes {personality = @personality} {
  %anything = llvm.mlir.zero : !llvm.ptr
  %t = gc.invoke @work(%object) deopt(%state : i32) live(%object : !gc.ref) to ^done unwind ^pad {id = 7} : (!gc.ref) -> i64
^done:
  %number = gc.result %t : i64
  %returned = gc.relocate %t[0] : !gc.ref
  return %returned, %number : !gc.ref, i64
^pad:
  %u, %exception = gc.landingpad %t cleanup clauses(%anything : !llvm.ptr) : !llvm.struct<(ptr, i32)>
  %thrown = gc.relocate %u[0] : !gc.ref
  %zero = arith.constant 0 : i64
  return %thrown, %zero : !gc.ref, i64
}

// KEPT-LABEL: @equal_pads_stay_apart
// KEPT-COUNT-2: gc.landingpad
func.func @equal_pads_stay_apart(%object: !gc.ref) attributes {personality = @personality} {
  %first = gc.invoke @work(%object) pending to ^next unwind ^first_pad : (!gc.ref) -> i64
^next:
  %second = gc.invoke @work(%object) pending to ^done unwind ^second_pad : (!gc.ref) -> i64
^done:
  return
^first_pad:
  %u = gc.landingpad %first cleanup
  return
^second_pad:
  %v = gc.landingpad %second cleanup
  return
}

// KEPT-LABEL: @caller_has_no_personality
// KEPT-NEXT: call @equal_pads_stay_apart
func.func @caller_has_no_personality(%object: !gc.ref) {
  call @equal_pads_stay_apart(%object) : (!gc.ref) -> ()
  return
}

// CHECK-LABEL: @parts_of_a_pointer
// CHECK: gc.pointer_base %arg0 : !gc.ref
// CHECK: gc.pointer_offset %arg0 : !gc.ref
func.func @parts_of_a_pointer(%pointer: !gc.ref) -> (!gc.ref, i64) {
  %base = gc.pointer_base %pointer : !gc.ref
  %offset = gc.pointer_offset %pointer : !gc.ref
  return %base, %offset : !gc.ref, i64
}
