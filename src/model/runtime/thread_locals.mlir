// Tells the runtime, once for each thread, of the references in a thread-local variable. The calls
// go in front of the store.

llvm.func @gc_mlir_add_thread_roots(!llvm.ptr, i64, i64) attributes {no_unwind}

llvm.mlir.global internal thread_local @announced(false) : i1

llvm.func internal @announce() attributes {always_inline, no_unwind, passthrough = ["gc-leaf-function"]} {
  %variable = llvm.mlir.addressof @announced : !llvm.ptr
  %flag = "llvm.intr.threadlocal.address"(%variable) : (!llvm.ptr) -> !llvm.ptr
  %is_known = llvm.load %flag : !llvm.ptr -> i1
  llvm.cond_br %is_known weights([2000, 1]), ^done, ^tell
^tell:
  %true = llvm.mlir.constant(true) : i1
  llvm.store %true, %flag : i1, !llvm.ptr
  llvm.br ^done
^done:
  llvm.return
}
