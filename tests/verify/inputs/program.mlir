// Each function is there to be damaged in its own way, once it has been rewritten.

gc.layout @Pair fields(!gc.ref, i64)
func.func private @work()
func.func private @setjmp()
func.func private @use(i64) attributes {gc.leaf}
func.func private @fill(!llvm.ptr)

func.func @derived(%object: !gc.ref, %other: !gc.ref, %offset: i64) -> (i64, !gc.ref) {
  %field = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  call @work() : () -> ()
  %value = gc.load %field : !gc.ref -> i64
  return %value, %other : i64, !gc.ref
}

func.func @slot() -> !llvm.ptr<1> {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  %new = gc.alloc @Pair : !llvm.ptr<1>
  llvm.store %new, %slot : !llvm.ptr<1>, !llvm.ptr
  call @fill(%slot) : (!llvm.ptr) -> ()
  %loaded = llvm.load %slot : !llvm.ptr -> !llvm.ptr<1>
  return %loaded : !llvm.ptr<1>
}

func.func @address(%object: !gc.ref) {
  call @work() : () -> ()
  %address = gc.address %object : !gc.ref
  %raw = llvm.inttoptr %address : i64 to !llvm.ptr
  %header = llvm.load %raw : !llvm.ptr -> i64
  return
}

func.func @pinned(%object: !llvm.ptr<1>, %other: !llvm.ptr<1>) {
  %raw = llvm.addrspacecast %object : !llvm.ptr<1> to !llvm.ptr
  call @work() : () -> ()
  %header = llvm.load %raw : !llvm.ptr -> i64
  return
}

func.func @store(%old: !gc.ref, %value: !gc.ref) {
  gc.store %value, %old field @Pair[0] : !gc.ref, !gc.ref
  return
}

func.func private @short(%count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %hundred = arith.constant 100 : i64
  scf.for %index = %zero to %hundred step %one : i64 {
    func.call @use(%index) : (i64) -> ()
  }
  return
}

func.func @nested(%count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %ten = arith.constant 10 : i64
  scf.for %index = %zero to %ten step %one : i64 {
    func.call @short(%index) : (i64) -> ()
  }
  return
}

func.func @endless() {
  cf.br ^again
^again:
  cf.br ^again
}

func.func @recursive() {
  call @recursive() : () -> ()
  return
}
