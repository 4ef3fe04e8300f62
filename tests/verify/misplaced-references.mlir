// The collector updates only the words that a slot's type calls references.
//
// RUN: gc-mlir-opt %s --gc-rewrite --gc-verify --verify-diagnostics -o /dev/null

!mixed = !llvm.struct<(i8, ptr<1>, array<2 x struct<(i32, i64)>>)>
llvm.func @work()

llvm.func @in_a_number(%object: !llvm.ptr<1>) -> !llvm.ptr<1> attributes {gc.strategy = "gc-mlir"} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !mixed : (i64) -> !llvm.ptr
  %number = llvm.getelementptr %slot[0, 2, 1, 1] : (!llvm.ptr) -> !llvm.ptr, !mixed
  // expected-note @+1 {{it is stored here}}
  llvm.store %object, %number : !llvm.ptr<1>, !llvm.ptr
  // expected-note @+1 {{its object may move here}}
  llvm.call @work() : () -> ()
  %same = llvm.getelementptr %slot[40] : (!llvm.ptr) -> !llvm.ptr, i8
  // expected-error @+1 {{this may read a stale reference from a stack slot}}
  %stale = llvm.load %same : !llvm.ptr -> !llvm.ptr<1>
  llvm.return %stale : !llvm.ptr<1>
}

llvm.func @in_its_place(%object: !llvm.ptr<1>) -> !llvm.ptr<1> attributes {gc.strategy = "gc-mlir"} {
  %two = llvm.mlir.constant(2 : i64) : i64
  %slot = llvm.alloca %two x !mixed : (i64) -> !llvm.ptr
  %field = llvm.getelementptr %slot[1, 1] : (!llvm.ptr) -> !llvm.ptr, !mixed
  llvm.store %object, %field : !llvm.ptr<1>, !llvm.ptr
  llvm.call @work() : () -> ()
  %same = llvm.getelementptr %slot[56] : (!llvm.ptr) -> !llvm.ptr, i8
  %moved = llvm.load %same : !llvm.ptr -> !llvm.ptr<1>
  llvm.return %moved : !llvm.ptr<1>
}
