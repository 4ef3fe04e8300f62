gc.layout @Box fields(i64)

llvm.func weak @hook() {
  llvm.return
}

func.func @read_after_the_hook(%box: !gc.ref) -> i64 {
  llvm.call @hook() : () -> ()
  %value = gc.load %box field @Box[0] : !gc.ref -> i64
  return %value : i64
}
