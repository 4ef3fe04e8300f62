// Builds the list 1 to 100, and prints sums of it while its cells move.

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%ld\0A\00")

func.func @print(%value: i64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @up_to(%count: i64) -> !cells.list {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %nil = cells.nil
  %all = scf.for %i = %zero to %count step %one iter_args(%rest = %nil) -> !cells.list : i64 {
    %value = arith.subi %count, %i : i64
    %longer = cells.cons %value, %rest
    scf.yield %longer : !cells.list
  }
  return %all : !cells.list
}

// %slot points into a cell, and is used after the call has moved that cell.
func.func @squares(%list: !cells.list) -> !cells.list {
  cells.match %list, ^empty, ^full
^empty:
  return %list : !cells.list
^full:
  %slot = cells.head %list
  %tail = cells.tail %list
  %rest = cells.call @squares(%tail) : (!cells.list) -> !cells.list
  %value = cells.get %slot
  %square = arith.muli %value, %value : i64
  %result = cells.cons %square, %rest
  return %result : !cells.list
}

func.func @sum(%list: !cells.list) -> i64 {
  %zero = arith.constant 0 : i64
  cells.match %list, ^done(%zero : i64), ^next(%list, %zero : !cells.list, i64)
^next(%cell: !cells.list, %before: i64):
  %slot = cells.head %cell
  cells.collect
  %value = cells.get %slot
  %after = arith.addi %before, %value : i64
  %tail = cells.tail %cell
  cells.match %tail, ^done(%after : i64), ^next(%tail, %after : !cells.list, i64)
^done(%total: i64):
  return %total : i64
}

// Nothing here looks like a safepoint, until cells.collect has been lowered.
func.func @tidy() attributes {no_inline} {
  cells.collect
  return
}

func.func @main() {
  %count = arith.constant 100 : i64
  %numbers = cells.call @up_to(%count) : (i64) -> !cells.list
  %squares = cells.call @squares(%numbers) : (!cells.list) -> !cells.list
  cells.call @tidy() : () -> ()
  %first = cells.call @sum(%numbers) : (!cells.list) -> i64
  %second = cells.call @sum(%squares) : (!cells.list) -> i64
  cells.call @print(%first) : (i64) -> ()
  cells.call @print(%second) : (i64) -> ()
  return
}
