// The smallest program that needs a relocation: `%pair` may move during the call.
//
//   gc-mlir-opt examples/relocation.mlir --gc-place-safepoints=no-entry --gc-rewrite

gc.layout @Pair fields(i64, i64)
func.func private @work()

func.func @second(%pair: !gc.ref) -> i64 {
  %slot = gc.derive %pair field @Pair[1] : !gc.ref -> !gc.ref
  call @work() : () -> ()
  %value = gc.load %slot : !gc.ref -> i64
  return %value : i64
}
