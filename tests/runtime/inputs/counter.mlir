// Code that a program loads late. It has a global root, and frames with roots of their own.

gc.layout @Cell fields(i64, !gc.ref)
gc.global private @cells : !gc.ref

// Pushes a number, and returns the sum of all so far.
func.func @push(%value: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %rest = gc.load_global @cells : !gc.ref
  %first = gc.alloc @Cell : !gc.ref
  gc.store %value, %first field @Cell[0] : i64, !gc.ref
  gc.store %rest, %first field @Cell[1] : !gc.ref, !gc.ref
  gc.store_global %first, @cells : !gc.ref
  cf.br ^test(%first, %zero : !gc.ref, i64)
^test(%cell: !gc.ref, %sum: i64):
  %at_end = gc.is_null %cell : !gc.ref
  cf.cond_br %at_end, ^done, ^add
^add:
  %own = gc.load %cell field @Cell[0] : !gc.ref -> i64
  %next = gc.load %cell field @Cell[1] : !gc.ref -> !gc.ref
  %more = arith.addi %sum, %own : i64
  cf.br ^test(%next, %more : !gc.ref, i64)
^done:
  return %sum : i64
}
