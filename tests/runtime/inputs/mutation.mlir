// The writes of mutation.c, in each way that compiled code has of overwriting a reference.

gc.layout @Node fields(i64, i64, i64, i64, !gc.ref, !gc.ref, weak !gc.ref)

func.func @new_node() -> !gc.ref {
  %node = gc.alloc @Node : !gc.ref
  return %node : !gc.ref
}

func.func @set_first(%node: !gc.ref, %child: !gc.ref) {
  gc.store %child, %node field @Node[4] : !gc.ref, !gc.ref
  return
}

func.func @set_second(%node: !gc.ref, %child: !gc.ref) {
  gc.store %child, %node field @Node[5] : !gc.ref, !gc.ref
  return
}

func.func @set_weak(%node: !gc.ref, %child: !gc.ref) {
  gc.store %child, %node field @Node[6] : !gc.ref, !gc.ref
  return
}

llvm.func @zero_first(%node: !llvm.ptr<1>) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %slot = llvm.getelementptr %node[40] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
  llvm.store %zero, %slot : i64, !llvm.ptr<1>
  llvm.return
}

llvm.func @fill_second(%node: !llvm.ptr<1>) {
  %zero = llvm.mlir.constant(0 : i8) : i8
  %size = llvm.mlir.constant(8 : i64) : i64
  %slot = llvm.getelementptr %node[48] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
  "llvm.intr.memset"(%slot, %zero, %size) {isVolatile = false} : (!llvm.ptr<1>, i8, i64) -> ()
  llvm.return
}
