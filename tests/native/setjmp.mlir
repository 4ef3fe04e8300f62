// What is live across `setjmp` is right at each of its returns, though the calls between them have
// no use for it and would give its place to other references.
//
// RUN: on_each_collector %s %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: native %s %S/inputs/print.c --roots=frames | FileCheck %s --match-full-lines
// RUN: native %s %S/inputs/print.c --strategy=statepoint-example | FileCheck %s --match-full-lines
//
// A leaf is no different, and a second rewrite changes nothing.
// RUN: sed 's/^llvm.func @_setjmp.*/& attributes {gc.leaf}/' %s > %t.leaf.mlir
// RUN: native %t.leaf.mlir %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite -o %t.once.mlir
// RUN: gc-mlir-opt %t.once.mlir --gc-rewrite | diff %t.once.mlir -
// RUN: gc-mlir-opt %t.once.mlir --emit=llvm | grep returns_twice

!box = !gc.ref<@Box>
gc.layout @Box fields(i64, i64)
llvm.mlir.global private @buffer(dense<0> : tensor<64xi64>) : !llvm.array<64 x i64>
llvm.func @_setjmp(!llvm.ptr) -> i32
llvm.func @longjmp(!llvm.ptr, i32)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func private @box(%value: i64) -> !box attributes {no_inline} {
  %box = gc.alloc @Box : !box
  %twice = arith.addi %value, %value : i64
  gc.store %value, %box field @Box[0] : i64, !box
  gc.store %twice, %box field @Box[1] : i64, !box
  return %box : !box
}

func.func private @throw(%code: i32, %first: !box, %second: !box) attributes {no_inline} {
  %buffer = llvm.mlir.addressof @buffer : !llvm.ptr
  call @gc_mlir_collect() : () -> ()
  llvm.call @longjmp(%buffer, %code) : (!llvm.ptr, i32) -> ()
  return
}

func.func private @protected(%kept: !box, %choice: i1) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %fifty = arith.constant 50 : i64
  %other = call @box(%fifty) : (i64) -> !box
  %in_kept = gc.derive %kept field @Box[1] : !box -> !gc.ref
  %in_other = gc.derive %other field @Box[1] : !box -> !gc.ref
  %inside = arith.select %choice, %in_kept, %in_other : !gc.ref
  %buffer = llvm.mlir.addressof @buffer : !llvm.ptr
  %code = llvm.call @_setjmp(%buffer) : (!llvm.ptr) -> i32
  %is_last = arith.cmpi eq, %code, %three : i32
  cf.cond_br %is_last, ^caught, ^try
^try:
  %next = arith.addi %code, %one : i32
  %first = call @box(%zero) : (i64) -> !box
  %second = call @box(%zero) : (i64) -> !box
  call @throw(%next, %first, %second) : (i32, !box, !box) -> ()
  return
^caught:
  %value = gc.load %kept field @Box[0] : !box -> i64
  %through = gc.load %inside : !gc.ref -> i64
  call @print(%value) : (i64) -> ()
  call @print(%through) : (i64) -> ()
  return
}

func.func @main() {
  %seven = arith.constant 7 : i64
  %true = arith.constant true
  %false = arith.constant false
  %box = call @box(%seven) : (i64) -> !box
  // CHECK:      7
  // CHECK-NEXT: 14
  call @protected(%box, %true) : (!box, i1) -> ()
  // CHECK-NEXT: 7
  // CHECK-NEXT: 100
  call @protected(%box, %false) : (!box, i1) -> ()
  return
}
