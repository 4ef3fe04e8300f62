// An object is made only where it escapes, and never twice.
//
// RUN: gc-mlir-opt %s --gc-optimise | FileCheck %s
// RUN: on_each_collector %s %S/../native/inputs/print.c | FileCheck %s --check-prefix=OUTPUT --match-full-lines
// RUN: gc-mlir explain -O2 %s | FileCheck %s --check-prefix=WHY
// RUN: gc-mlir explain -O2 %s --format=json | grep '"fate": "moved"'
// RUN: gc-mlir explain %s | not grep 'allocation of @Box at'

gc.layout @Box fields(i64)
gc.layout @Pair fields(!gc.ref, !gc.ref)
gc.layout @Row elements(i64)
gc.global private @last : !gc.ref
func.func private @print(i64)

// CHECK-LABEL: @carried(
// CHECK-NOT: gc.{{new|alloc|load}}
// WHY-LABEL: @carried
// WHY: allocation of @Box at [[@LINE+5]]:12: removed: it never leaves the function
// WHY: allocation of @Box at [[@LINE+8]]:12: removed
func.func @carried(%count: i64) -> i64 attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %start = gc.alloc @Box : !gc.ref
  %end = scf.for %i = %zero to %count step %one iter_args(%box = %start) -> !gc.ref : i64 {
    %old = gc.load %box field @Box[0] : !gc.ref -> i64
    %sum = arith.addi %old, %i : i64
    %new = gc.new @Box(%sum) : (i64) -> !gc.ref
    scf.yield %new : !gc.ref
  }
  %total = gc.load %end field @Box[0] : !gc.ref -> i64
  return %total : i64
}

// CHECK-LABEL: @nested_or_null(
// CHECK-NOT: gc.{{new|alloc|load|is_null}}
func.func @nested_or_null(%wanted: i1, %n: i64) -> i64 attributes {no_inline} {
  %null = gc.null : !gc.ref
  %row = gc.new @Row(%n, %n, %n) : (i64, i64, i64) -> !gc.ref
  %pair = gc.new @Pair(%row, %null) : (!gc.ref, !gc.ref) -> !gc.ref
  %first = gc.load %pair field @Pair[0] : !gc.ref -> !gc.ref
  %maybe = arith.select %wanted, %first, %null : !gc.ref
  %is_absent = gc.is_null %maybe : !gc.ref
  cf.cond_br %is_absent, ^absent, ^present
^absent:
  return %n : i64
^present:
  %length = gc.length %maybe as @Row : !gc.ref
  return %length : i64
}

// CHECK-LABEL: @rarely(
// CHECK-NOT: gc.{{new|alloc}}
// CHECK: cf.cond_br
// CHECK: gc.new @Box(%arg1)
// CHECK-NEXT: gc.store_global
// WHY-LABEL: @rarely
// WHY: allocation of @Box at [[@LINE+2]]:10: moved: it is stored in a global at [[@LINE+6]]:3
func.func @rarely(%escapes: i1, %n: i64) -> i64 attributes {no_inline} {
  %box = gc.alloc @Box : !gc.ref
  gc.store %n, %box field @Box[0] : i64, !gc.ref
  cf.cond_br %escapes, ^out, ^in
^out:
  gc.store_global %box, @last : !gc.ref
  call @overwrite() : () -> ()
  %changed = gc.load %box field @Box[0] : !gc.ref -> i64
  return %changed : i64
^in:
  %same = gc.load %box field @Box[0] : !gc.ref -> i64
  return %same : i64
}

func.func @overwrite() attributes {no_inline} {
  %box = gc.load_global @last : !gc.ref
  %number = arith.constant 99 : i64
  gc.store %number, %box field @Box[0] : i64, !gc.ref
  return
}

// It escapes on each trip, and must be the same object each time.
// CHECK-LABEL: @one_identity(
// CHECK: gc.{{new|alloc}}
// CHECK-NOT: gc.{{new|alloc}}
// WHY-LABEL: @one_identity
// WHY: kept: it is stored in a global
func.func @one_identity(%count: i64) -> i64 attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %box = gc.alloc @Box : !gc.ref
  %total = scf.for %i = %zero to %count step %one iter_args(%sum = %zero) -> i64 : i64 {
    %earlier = gc.load_global @last : !gc.ref
    gc.store_global %box, @last : !gc.ref
    %is_same = gc.equal %earlier, %box : !gc.ref
    %bit = arith.extui %is_same : i1 to i64
    %more = arith.addi %sum, %bit : i64
    scf.yield %more : i64
  }
  return %total : i64
}

// A program that asks for an object, or for more than there is room for, gets what it asks for.
// CHECK-LABEL: @insisting(
// CHECK: gc.alloc @Box
// CHECK: gc.alloc @Row
// CHECK: gc.new @Pair
// WHY-LABEL: @insisting
// WHY: kept: it is taken by gc.keep_alive
// WHY: kept: its length is not known
func.func @insisting(%length: i64, %start: !gc.ref) {
  %box = gc.alloc @Box : !gc.ref
  gc.keep_alive %box : !gc.ref
  %row = gc.alloc @Row[%length] : !gc.ref
  cf.br ^hoard(%start : !gc.ref)
^hoard(%list: !gc.ref):
  %longer = gc.new @Pair(%list, %list) : (!gc.ref, !gc.ref) -> !gc.ref
  cf.br ^hoard(%longer : !gc.ref)
}

// CHECK-LABEL: @main(
// OUTPUT: 10
// OUTPUT-NEXT: 3
// OUTPUT-NEXT: 5
// OUTPUT-NEXT: 99
// OUTPUT-NEXT: 5
// OUTPUT-NEXT: 4
func.func @main() {
  %five = arith.constant 5 : i64
  %yes = arith.constant true
  %no = arith.constant false
  %a = call @carried(%five) : (i64) -> i64
  call @print(%a) : (i64) -> ()
  %b = call @nested_or_null(%yes, %five) : (i1, i64) -> i64
  call @print(%b) : (i64) -> ()
  %c = call @nested_or_null(%no, %five) : (i1, i64) -> i64
  call @print(%c) : (i64) -> ()
  %d = call @rarely(%yes, %five) : (i1, i64) -> i64
  call @print(%d) : (i64) -> ()
  %e = call @rarely(%no, %five) : (i1, i64) -> i64
  call @print(%e) : (i64) -> ()
  %f = call @one_identity(%five) : (i64) -> i64
  call @print(%f) : (i64) -> ()
  return
}
