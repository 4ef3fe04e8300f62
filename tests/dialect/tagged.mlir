// RUN: gc-mlir-opt %s --emit=bytecode | gc-mlir-opt --cse --loop-invariant-code-motion | FileCheck %s

// CHECK: gc.layout @Box fields(!gc.tagged) elements(!gc.tagged)
gc.layout @Box fields(!gc.tagged) elements(!gc.tagged)
gc.layout @Cell fields(i64)
// CHECK: gc.global @last : !gc.tagged
gc.global @last : !gc.tagged

// CHECK-LABEL: @small_integers_are_pure
// CHECK-NEXT: %[[V:.*]] = gc.tag %arg0 : !gc.tagged
// CHECK-NEXT: gc.untag %[[V]] : !gc.tagged
// CHECK-NEXT: gc.is_integer %[[V]] : !gc.tagged
// CHECK-NEXT: return
func.func @small_integers_are_pure(%n: i64) -> (i64, i1) {
  %a = gc.tag %n : !gc.tagged
  %b = gc.tag %n : !gc.tagged
  %m = gc.untag %a : !gc.tagged
  %is = gc.is_integer %b : !gc.tagged
  return %m, %is : i64, i1
}

// CHECK-LABEL: @address_casts_stay_where_they_are
// CHECK: gc.address
// CHECK-NEXT: gc.from_address
// CHECK-NEXT: gc.alloc
// CHECK-NEXT: gc.address
// CHECK-NEXT: gc.from_address
// CHECK-NEXT: scf.for
// CHECK-NEXT: gc.address
func.func @address_casts_stay_where_they_are(%p: !gc.ref, %n: i64)
    -> (i64, i64, !gc.ref, !gc.ref, !gc.ref) {
  %before = gc.address %p : !gc.ref
  %q = gc.from_address %n : !gc.ref
  %new = gc.alloc @Cell : !gc.ref
  %after = gc.address %p : !gc.ref
  %r = gc.from_address %n : !gc.ref
  %last = scf.for %i = %n to %after step %n iter_args(%_ = %n) -> i64 : i64 {
    %inside = gc.address %p : !gc.ref
    scf.yield %inside : i64
  }
  return %before, %last, %new, %q, %r : i64, i64, !gc.ref, !gc.ref, !gc.ref
}
