// Reads a root that global-roots.mlir defines, and has a private one with a name that it uses too.

gc.layout @Box fields(i64)
gc.global extern @shared : !gc.ref
gc.global private @own : !gc.ref

func.func @increment_shared() {
  %new = gc.alloc @Box : !gc.ref
  gc.store_global %new, @own : !gc.ref
  %old = gc.load_global @shared : !gc.ref
  %value = gc.load %old field @Box[0] : !gc.ref -> i64
  %one = arith.constant 1 : i64
  %more = arith.addi %value, %one : i64
  gc.store %more, %new field @Box[0] : i64, !gc.ref
  gc.store_global %new, @shared : !gc.ref
  return
}
