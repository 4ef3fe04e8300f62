// A function's last call of itself becomes a jump, if nothing but a sum or the like waits for it.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: gc-mlir-opt %s --gc-optimise | FileCheck %s --check-prefix=CALLS

!list = !gc.ref<@Cell>
gc.layout @Cell fields(i64, !list)
func.func private @print(i64)

// CALLS-LABEL: @prepend(
// CALLS-NOT: call @prepend
func.func @prepend(%count: i64, %rest: !list) -> !list {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %is_done = arith.cmpi eq, %count, %zero : i64
  %list = scf.if %is_done -> !list {
    scf.yield %rest : !list
  } else {
    %cell = gc.alloc @Cell : !list
    gc.store %count, %cell field @Cell[0] : i64, !list
    gc.store %rest, %cell field @Cell[1] : !list, !list
    %fewer = arith.subi %count, %one : i64
    %all = func.call @prepend(%fewer, %cell) : (i64, !list) -> !list
    scf.yield %all : !list
  }
  return %list : !list
}

// A language whose endless recursion must overflow the stack says so in LLVM's words.
// CALLS-LABEL: @endless(
// CALLS: call @endless
func.func @endless() attributes {passthrough = [["disable-tail-calls", "true"]]} {
  call @endless() : () -> ()
  return
}

// It writes nothing, so the load may go first.
// CALLS-LABEL: @product(
// CALLS-NOT: call @product
// CALLS-NOT: overflow
func.func @product(%list: !list) -> i64 {
  %is_empty = gc.is_null %list : !list
  cf.cond_br %is_empty, ^empty, ^cell
^empty:
  %ten = arith.constant 10 : i64
  return %ten : i64
^cell:
  %rest = gc.load %list field @Cell[1] : !list -> !list
  %others = call @product(%rest) : (!list) -> i64
  %value = gc.load %list field @Cell[0] : !list -> i64
  %once = arith.muli %value, %others overflow<nsw> : i64
  %twice = arith.muli %once, %value : i64
  return %twice : i64
}

// CALLS-LABEL: @difference(
// CALLS: call @difference
func.func @difference(%list: !list) -> i64 {
  %is_empty = gc.is_null %list : !list
  cf.cond_br %is_empty, ^empty, ^cell
^empty:
  %zero = arith.constant 0 : i64
  return %zero : i64
^cell:
  %value = gc.load %list field @Cell[0] : !list -> i64
  %rest = gc.load %list field @Cell[1] : !list -> !list
  %others = call @difference(%rest) : (!list) -> i64
  %all = arith.subi %value, %others : i64
  return %all : i64
}

// The callee writes what the load reads.
// CALLS-LABEL: @sum_of_changes(
// CALLS: call @sum_of_changes
func.func @sum_of_changes(%list: !list, %first: !list) -> i64 {
  %is_empty = gc.is_null %list : !list
  cf.cond_br %is_empty, ^empty, ^cell
^empty:
  %hundred = arith.constant 100 : i64
  gc.store %hundred, %first field @Cell[0] : i64, !list
  return %hundred : i64
^cell:
  %rest = gc.load %list field @Cell[1] : !list -> !list
  %others = call @sum_of_changes(%rest, %first) : (!list, !list) -> i64
  %value = gc.load %first field @Cell[0] : !list -> i64
  %all = arith.addi %value, %others : i64
  return %all : i64
}

// Only calls with one operator can share a loop.
// CALLS-LABEL: @two_operators(
// CALLS: call @two_operators
// CALLS-NOT: call @two_operators
func.func @two_operators(%count: i64) -> i64 {
  %one = arith.constant 1 : i64
  %fewer = arith.subi %count, %one : i64
  %is_odd = arith.trunci %count : i64 to i1
  %is_done = arith.cmpi slt, %count, %one : i64
  cf.cond_br %is_done, ^done(%one : i64), ^on
^on:
  cf.cond_br %is_odd, ^odd, ^even
^odd:
  %addend = call @two_operators(%fewer) : (i64) -> i64
  %sum = arith.addi %addend, %count : i64
  cf.br ^done(%sum : i64)
^even:
  %factor = call @two_operators(%fewer) : (i64) -> i64
  %product = arith.muli %factor, %count : i64
  cf.br ^done(%product : i64)
^done(%result: i64):
  return %result : i64
}

// CALLS-LABEL: @main(
func.func @main() {
  %five = arith.constant 5 : i64
  %null = gc.null : !list
  %list = call @prepend(%five, %null) : (i64, !list) -> !list
  // CHECK: 144000
  %product = call @product(%list) : (!list) -> i64
  call @print(%product) : (i64) -> ()
  // CHECK-NEXT: 3
  %difference = call @difference(%list) : (!list) -> i64
  call @print(%difference) : (i64) -> ()
  // CHECK-NEXT: 600
  %sum = call @sum_of_changes(%list, %list) : (!list, !list) -> i64
  call @print(%sum) : (i64) -> ()
  // CHECK-NEXT: 33
  %mixed = call @two_operators(%five) : (i64) -> i64
  call @print(%mixed) : (i64) -> ()
  return
}
