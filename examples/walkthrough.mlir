// Counts to 42 in boxes, and prints that. docs/walkthrough.md carries this program through every
// stage of the compiler.
//
//   gc-mlir run examples/walkthrough.mlir

gc.layout @Box fields(i64)

// The functions are not inlined, so that there are calls to look at.
func.func @box(%number: i64) -> !gc.ref attributes {no_inline} {
  %box = gc.new @Box(%number) : (i64) -> !gc.ref
  return %box : !gc.ref
}

// A new box with one more than `%old` has, or with two more if `%hurry` is not null.
func.func @next(%old: !gc.ref, %hurry: !gc.ref) -> !gc.ref attributes {no_inline} {
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %slot = gc.derive %old field @Box[0] : !gc.ref -> !gc.ref
  %temporary = gc.new @Box(%one) : (i64) -> !gc.ref
  %small = gc.load %temporary field @Box[0] : !gc.ref -> i64
  %new = call @box(%small) : (i64) -> !gc.ref
  %is_calm = gc.is_null %hurry : !gc.ref
  %step = arith.select %is_calm, %small, %two : i64
  %number = gc.load %slot : !gc.ref -> i64
  %sum = arith.addi %number, %step : i64
  gc.store %sum, %new field @Box[0] : i64, !gc.ref
  return %new : !gc.ref
}

llvm.mlir.global private constant @format("%ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

func.func @main() {
  %start = arith.constant 40 : i64
  %end = arith.constant 42 : i64
  %null = gc.null : !gc.ref
  %first = call @box(%start) : (i64) -> !gc.ref
  cf.br ^loop(%first : !gc.ref)
^loop(%old: !gc.ref):
  %new = call @next(%old, %null) : (!gc.ref, !gc.ref) -> !gc.ref
  %number = gc.load %new field @Box[0] : !gc.ref -> i64
  %more = arith.cmpi slt, %number, %end : i64
  cf.cond_br %more, ^loop(%new : !gc.ref), ^done
^done:
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}
