// The fast paths of the bundled runtime. `runtime/include/gc_mlir.h` declares what they use.

!mutator = !llvm.struct<(ptr, ptr, i64)> // cursor, limit, poll word

llvm.mlir.global external thread_local @gc_mlir_mutator() : !mutator
llvm.func @gc_mlir_poll_slow() attributes {passthrough = ["cold"]}
llvm.func @gc_mlir_allocate_slow(i64) -> !llvm.ptr<1> attributes {passthrough = ["cold"]}

llvm.func internal @poll() {
  %variable = llvm.mlir.addressof @gc_mlir_mutator : !llvm.ptr
  %mutator = "llvm.intr.threadlocal.address"(%variable) : (!llvm.ptr) -> !llvm.ptr
  %slot = llvm.getelementptr inbounds %mutator[0, 2] : (!llvm.ptr) -> !llvm.ptr, !mutator
  // Volatile, so that it stays in its loop.
  %word = llvm.load volatile %slot : !llvm.ptr -> i64
  %zero = llvm.mlir.constant(0 : i64) : i64
  %asked = llvm.icmp "ne" %word, %zero : i64
  llvm.cond_br %asked weights([1, 2000]), ^slow, ^done
^slow:
  llvm.call @gc_mlir_poll_slow() : () -> ()
  llvm.br ^done
^done:
  llvm.return
}

// The call has a block of its own, like the one below, by which the verifier knows an allocation.
llvm.func internal @allocate_by_call(%size: i64, %layout: !llvm.ptr) -> !llvm.ptr<1> {
  llvm.br ^slow
^slow:
  %object = llvm.call @gc_mlir_allocate_slow(%size) : (i64) -> !llvm.ptr<1>
  llvm.return %object : !llvm.ptr<1>
}

llvm.func internal @allocate(%size: i64, %layout: !llvm.ptr) -> !llvm.ptr<1> {
  %variable = llvm.mlir.addressof @gc_mlir_mutator : !llvm.ptr
  %mutator = "llvm.intr.threadlocal.address"(%variable) : (!llvm.ptr) -> !llvm.ptr
  %limit_slot = llvm.getelementptr inbounds %mutator[0, 1] : (!llvm.ptr) -> !llvm.ptr, !mutator
  %cursor = llvm.load %mutator : !llvm.ptr -> !llvm.ptr
  %limit = llvm.load %limit_slot : !llvm.ptr -> !llvm.ptr
  // Sizes are below 2^52, so this cannot wrap.
  %end = llvm.getelementptr %cursor[%size] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %fits = llvm.icmp "ule" %end, %limit : !llvm.ptr
  llvm.cond_br %fits weights([2000, 1]), ^fast, ^slow
^fast:
  llvm.store %end, %mutator : !llvm.ptr, !llvm.ptr
  // The next buffer is then in the cache by the time that the runtime zeroes it.
  %distance = llvm.mlir.constant(#ahead) : i64
  %ahead = llvm.getelementptr %cursor[%distance] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  "llvm.intr.prefetch"(%ahead) {rw = 0 : i32, hint = 2 : i32, cache = 1 : i32} : (!llvm.ptr) -> ()
  %bumped = llvm.addrspacecast %cursor : !llvm.ptr to !llvm.ptr<1>
  llvm.br ^done(%bumped : !llvm.ptr<1>)
^slow:
  %refilled = llvm.call @gc_mlir_allocate_slow(%size) : (i64) -> !llvm.ptr<1>
  llvm.br ^done(%refilled : !llvm.ptr<1>)
^done(%object: !llvm.ptr<1>):
  llvm.return %object : !llvm.ptr<1>
}
