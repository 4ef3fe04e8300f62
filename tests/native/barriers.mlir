// Barriers run once for each access to a reference, and may themselves move every object.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines

module attributes {gc.strategy = "noisy"} {
  gc.strategy @noisy extends "gc-mlir" {read_barrier = @on_read, write_barrier = @on_write}
  gc.layout @Cell fields(i64, !gc.ref)
  func.func private @print(i64)
  func.func private @gc_mlir_collect()

  func.func private @on_read(%object: !llvm.ptr<1>, %slot: !llvm.ptr<1>) -> !llvm.ptr<1> {
    %mark = arith.constant -1 : i64
    call @print(%mark) : (i64) -> ()
    %value = llvm.load %slot : !llvm.ptr<1> -> !llvm.ptr<1>
    call @gc_mlir_collect() : () -> ()
    return %value : !llvm.ptr<1>
  }

  func.func private @on_write(%object: !llvm.ptr<1>, %slot: !llvm.ptr<1>, %value: !llvm.ptr<1>) {
    %mark = arith.constant -2 : i64
    call @print(%mark) : (i64) -> ()
    call @gc_mlir_collect() : () -> ()
    llvm.store %value, %slot : !llvm.ptr<1>, !llvm.ptr<1>
    return
  }

  // CHECK-NOT:  {{.}}
  // CHECK:      -2
  // CHECK-NEXT: -1
  // CHECK-NEXT: 9
  // CHECK-NOT:  {{.}}
  func.func @main() {
    %nine = arith.constant 9 : i64
    %outer = gc.alloc @Cell : !gc.ref
    %inner = gc.alloc @Cell : !gc.ref
    gc.store %nine, %inner field @Cell[0] : i64, !gc.ref
    gc.store %inner, %outer field @Cell[1] : !gc.ref, !gc.ref
    %found = gc.load %outer field @Cell[1] : !gc.ref -> !gc.ref
    %value = gc.load %found field @Cell[0] : !gc.ref -> i64
    call @print(%value) : (i64) -> ()
    return
  }
}
