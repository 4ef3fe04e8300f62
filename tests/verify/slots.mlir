// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null

llvm.func @work()
llvm.func @fill(!llvm.ptr)

// The slot's declared type does not matter.
llvm.func @waits_in_bytes(%object: !llvm.ptr<1>, %choice: i1) -> !llvm.ptr<1> {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !llvm.array<16 x i8> : (i64) -> !llvm.ptr
  %half = llvm.getelementptr %slot[8] : (!llvm.ptr) -> !llvm.ptr, i8
  // expected-note @+1 {{it is stored here}}
  llvm.store %object, %half : !llvm.ptr<1>, !llvm.ptr
  llvm.cond_br %choice, ^collect, ^done
^collect:
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  llvm.br ^done
^done:
  %again = llvm.getelementptr %slot[1] : (!llvm.ptr) -> !llvm.ptr, i64
  // expected-error @+1 {{this may read a stale reference from a stack slot}}
  %back = llvm.load %again : !llvm.ptr -> !llvm.ptr<1>
  llvm.return %back : !llvm.ptr<1>
}

llvm.func @read_by_the_callee(%object: !llvm.ptr<1>) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  // expected-note @+1 {{it is stored here}}
  llvm.store %object, %slot : !llvm.ptr<1>, !llvm.ptr
  // expected-error @+2 {{this may read a stale reference from a stack slot}}
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @fill(%slot) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @overwritten_or_listed(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  llvm.store %object, %slot : !llvm.ptr<1>, !llvm.ptr
  %t = gc.statepoint @work() live(%object : !llvm.ptr<1>) : () -> ()
  %new = gc.relocate %t[0] : !llvm.ptr<1>
  llvm.store %new, %slot : !llvm.ptr<1>, !llvm.ptr
  gc.statepoint @fill(%slot) live(%slot : !llvm.ptr) : (!llvm.ptr) -> ()
  %back = llvm.load %slot : !llvm.ptr -> !llvm.ptr<1>
  llvm.return %back : !llvm.ptr<1>
}
