// Small integers and references share fields, elements, globals, arguments and merges. A small
// integer stays what it is even if its word lies inside an object.
//
// RUN: for strategy in gc-mlir statepoint-example; do \
// RUN:   native %s %S/inputs/print.c --strategy=$strategy \
// RUN:     | FileCheck %s --match-full-lines; \
// RUN: done
// RUN: gc-mlir-opt %s --gc-rewrite=roots=relocates --gc-simplify | FileCheck %s --check-prefix=RULES

gc.layout @Box fields(i64)
gc.layout @Values fields(!gc.tagged) elements(!gc.tagged)
gc.global private @latest : !gc.tagged
func.func private @print(i64)
func.func private @gc_mlir_collect()

// Odd numbers are boxed.
func.func private @encode(%number: i64) -> !gc.tagged {
  %is_odd = arith.trunci %number : i64 to i1
  %value = scf.if %is_odd -> !gc.tagged {
    %box = gc.alloc @Box : !gc.ref
    gc.store %number, %box field @Box[0] : i64, !gc.ref
    %boxed = gc.bitcast %box : !gc.ref to !gc.tagged
    scf.yield %boxed : !gc.tagged
  } else {
    %small = gc.tag %number : !gc.tagged
    scf.yield %small : !gc.tagged
  }
  func.call @gc_mlir_collect() : () -> ()
  return %value : !gc.tagged
}

func.func private @decode(%value: !gc.tagged) -> i64 {
  func.call @gc_mlir_collect() : () -> ()
  %is_integer = gc.is_integer %value : !gc.tagged
  %number = scf.if %is_integer -> i64 {
    %small = gc.untag %value : !gc.tagged
    scf.yield %small : i64
  } else {
    %box = gc.bitcast %value : !gc.tagged to !gc.ref
    %boxed = gc.load %box field @Box[0] : !gc.ref -> i64
    scf.yield %boxed : i64
  }
  return %number : i64
}

// RUN: gc-mlir-opt %s --gc-rewrite=roots=relocates | FileCheck %s --check-prefix=REWRITE
// REWRITE-LABEL: @small_integer_is_no_root
// REWRITE-NOT: gc.relocate
// REWRITE: return
// RULES-LABEL: @small_integer_is_no_root
// RULES-NOT: gc.relocate
// RULES: return %{{.*}}, %false
func.func @small_integer_is_no_root(%number: i64) -> (!gc.tagged, i1) {
  %small = gc.tag %number : !gc.tagged
  call @gc_mlir_collect() : () -> ()
  %is_null = gc.is_null %small : !gc.tagged
  return %small, %is_null : !gc.tagged, i1
}

func.func @main() {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %count = arith.constant 10 : i64
  %values = gc.alloc @Values[%count] : !gc.ref
  scf.for %index = %zero to %count step %one : i64 {
    %number = arith.subi %zero, %index : i64
    %value = func.call @encode(%number) : (i64) -> !gc.tagged
    gc.store %value, %values element @Values[%index] : !gc.tagged, !gc.ref
    gc.store_global %value, @latest : !gc.tagged
  }
  %sum = scf.for %index = %zero to %count step %one iter_args(%before = %zero) -> i64 : i64 {
    %value = gc.load %values element @Values[%index] : !gc.ref -> !gc.tagged
    %number = func.call @decode(%value) : (!gc.tagged) -> i64
    %after = arith.addi %before, %number : i64
    scf.yield %after : i64
  }
  // CHECK: -45
  call @print(%sum) : (i64) -> ()
  %latest = gc.load_global @latest : !gc.tagged
  %last = call @decode(%latest) : (!gc.tagged) -> i64
  // CHECK-NEXT: -9
  call @print(%last) : (i64) -> ()

  %address = gc.address %values : !gc.ref
  %two = arith.constant 2 : i64
  %half = arith.divui %address, %two : i64
  %lookalike = gc.tag %half : !gc.tagged
  gc.store %lookalike, %values field @Values[0] : !gc.tagged, !gc.ref
  gc.store_global %lookalike, @latest : !gc.tagged
  %in_a_root = call @decode(%lookalike) : (!gc.tagged) -> i64
  %in_a_field = gc.load %values field @Values[0] : !gc.ref -> !gc.tagged
  %in_a_global = gc.load_global @latest : !gc.tagged
  %first = gc.untag %in_a_field : !gc.tagged
  %second = gc.untag %in_a_global : !gc.tagged
  %both = arith.addi %first, %second : i64
  %all = arith.addi %both, %in_a_root : i64
  %three = arith.constant 3 : i64
  %expected = arith.muli %half, %three : i64
  %change = arith.subi %all, %expected : i64
  // CHECK-NEXT: 0
  call @print(%change) : (i64) -> ()
  return
}
