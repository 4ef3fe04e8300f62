// The collector updates only the words that a slot's type calls references.
//
// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null

!mixed = !llvm.struct<(i8, ptr<1>, array<2 x struct<(i32, i64)>>)>
llvm.func @work()

llvm.func @in_a_number(%object: !llvm.ptr<1>) -> !llvm.ptr<1> attributes {gc.strategy = "gc-mlir"} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !mixed : (i64) -> !llvm.ptr
  gc.root_slot %slot[%one x !mixed] as 0 : !llvm.ptr, i64
  %number = llvm.getelementptr %slot[0, 2, 1, 1] : (!llvm.ptr) -> !llvm.ptr, !mixed
  // expected-note @+1 {{it is stored here}}
  llvm.store %object, %number : !llvm.ptr<1>, !llvm.ptr
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() slots [0] : () -> ()
  %same = llvm.getelementptr %slot[40] : (!llvm.ptr) -> !llvm.ptr, i8
  // expected-error @+1 {{this may read a stale reference from a stack slot}}
  %stale = llvm.load %same : !llvm.ptr -> !llvm.ptr<1>
  llvm.return %stale : !llvm.ptr<1>
}

llvm.func @fill(!llvm.ptr)

llvm.func @filled_by_a_callee() -> !llvm.ptr<1> attributes {gc.strategy = "gc-mlir"} {
  %eight = llvm.mlir.constant(8 : i64) : i64
  %bytes = llvm.alloca %eight x i8 : (i64) -> !llvm.ptr
  // expected-note @+1 {{it is stored here}}
  gc.statepoint @fill(%bytes) : (!llvm.ptr) -> ()
  %fresh = llvm.load %bytes : !llvm.ptr -> !llvm.ptr<1>
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  // expected-error @+1 {{this may read a stale reference from a stack slot}}
  %stale = llvm.load %bytes : !llvm.ptr -> !llvm.ptr<1>
  llvm.return %stale : !llvm.ptr<1>
}

llvm.func @in_its_place(%object: !llvm.ptr<1>) -> !llvm.ptr<1> attributes {gc.strategy = "gc-mlir"} {
  %two = llvm.mlir.constant(2 : i64) : i64
  %slot = llvm.alloca %two x !mixed : (i64) -> !llvm.ptr
  gc.root_slot %slot[%two x !mixed] as 0 : !llvm.ptr, i64
  %field = llvm.getelementptr %slot[1, 1] : (!llvm.ptr) -> !llvm.ptr, !mixed
  llvm.store %object, %field : !llvm.ptr<1>, !llvm.ptr
  gc.statepoint @work() slots [0] : () -> ()
  %same = llvm.getelementptr %slot[56] : (!llvm.ptr) -> !llvm.ptr, i8
  %moved = llvm.load %same : !llvm.ptr -> !llvm.ptr<1>
  llvm.return %moved : !llvm.ptr<1>
}
