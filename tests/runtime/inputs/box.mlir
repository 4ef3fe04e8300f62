// Holds one number in a global and one in its frame while it calls `work`, and returns their sum.

gc.layout @Box fields(i64)
gc.global @kept : !gc.ref

func.func @box(%value: i64) -> !gc.ref attributes {no_inline} {
  %box = gc.alloc @Box : !gc.ref
  gc.store %value, %box field @Box[0] : i64, !gc.ref
  return %box : !gc.ref
}

func.func @sum_across(%first: i64, %second: i64, %work: () -> ()) -> i64 {
  %global = call @box(%first) : (i64) -> !gc.ref
  gc.store_global %global, @kept : !gc.ref
  %local = call @box(%second) : (i64) -> !gc.ref
  call_indirect %work() : () -> ()
  %kept = gc.load_global @kept : !gc.ref
  %left = gc.load %kept field @Box[0] : !gc.ref -> i64
  %right = gc.load %local field @Box[0] : !gc.ref -> i64
  %sum = arith.addi %left, %right : i64
  return %sum : i64
}
