// Builds the list 1, 2, ..., 100, reverses it in place, and prints its first value and its sum.
//
//   gc-mlir run examples/linked-list.mlir

!cell = !gc.ref<@Cell>
gc.layout @Cell fields(i64, !cell) // value, next

// The allocation may move `%next`. Nothing here says so: the rewrite works it out.
func.func @prepend(%value: i64, %next: !cell) -> !cell {
  %cell = gc.alloc @Cell : !cell
  gc.store %value, %cell field @Cell[0] : i64, !cell
  gc.store %next, %cell field @Cell[1] : !cell, !cell
  return %cell : !cell
}

func.func @reverse(%list: !cell) -> !cell {
  %null = gc.null : !cell
  cf.br ^test(%list, %null : !cell, !cell)
^test(%rest: !cell, %reversed: !cell):
  %empty = gc.is_null %rest : !cell
  cf.cond_br %empty, ^done, ^step
^step:
  %next = gc.load %rest field @Cell[1] : !cell -> !cell
  gc.store %reversed, %rest field @Cell[1] : !cell, !cell
  cf.br ^test(%next, %rest : !cell, !cell)
^done:
  return %reversed : !cell
}

func.func @sum(%list: !cell) -> i64 {
  %zero = arith.constant 0 : i64
  cf.br ^test(%list, %zero : !cell, i64)
^test(%rest: !cell, %sum: i64):
  %empty = gc.is_null %rest : !cell
  cf.cond_br %empty, ^done, ^step
^step:
  %value = gc.load %rest field @Cell[0] : !cell -> i64
  %next = gc.load %rest field @Cell[1] : !cell -> !cell
  %more = arith.addi %sum, %value : i64
  cf.br ^test(%next, %more : !cell, i64)
^done:
  return %sum : i64
}

llvm.mlir.global private constant @format("first %ld, sum %ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

func.func @main() {
  %one = arith.constant 1 : i64
  %end = arith.constant 101 : i64
  %null = gc.null : !cell
  %descending = scf.for %value = %one to %end step %one iter_args(%rest = %null) -> !cell : i64 {
    %longer = func.call @prepend(%value, %rest) : (i64, !cell) -> !cell
    scf.yield %longer : !cell
  }
  %list = call @reverse(%descending) : (!cell) -> !cell
  %sum = call @sum(%list) : (!cell) -> i64
  %first = gc.load %list field @Cell[0] : !cell -> i64

  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %first, %sum) vararg(!llvm.func<i32 (ptr, ...)>)
    : (!llvm.ptr, i64, i64) -> i32
  return
}
