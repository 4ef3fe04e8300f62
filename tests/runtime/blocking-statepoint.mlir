// A call that is known to block becomes native even if it is a statepoint already.
//
// RUN: native %s
// RUN: gc-mlir-opt %s --gc-rewrite -o %t.mlir && native %t.mlir

gc.layout @Box fields(i32)
llvm.func @pthread_create(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_join(i64, !llvm.ptr) -> i32
llvm.func @usleep(i32) -> i32
llvm.func @gc_mlir_collect()

llvm.func internal @collect_later(%argument: !llvm.ptr) -> !llvm.ptr attributes {gc.callback} {
  %delay = llvm.mlir.constant(20000 : i32) : i32
  llvm.call @usleep(%delay) : (i32) -> i32
  llvm.call @gc_mlir_collect() : () -> ()
  llvm.return %argument : !llvm.ptr
}

// The status is what the object holds.
func.func @main() -> i32 {
  %one = arith.constant 1 : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %box = gc.alloc @Box : !gc.ref
  %body = llvm.mlir.addressof @collect_later : !llvm.ptr
  llvm.call @pthread_create(%slot, %null, %body, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %thread = llvm.load %slot : !llvm.ptr -> i64
  llvm.call @pthread_join(%thread, %null) : (i64, !llvm.ptr) -> i32
  %status = gc.load %box field @Box[0] : !gc.ref -> i32
  return %status : i32
}
