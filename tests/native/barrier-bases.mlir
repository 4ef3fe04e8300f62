// A strategy's barrier gets the object of a store that names only an address.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines

!p = !llvm.ptr<1>
module attributes {gc.strategy = "noisy"} {
  gc.strategy @noisy extends "gc-mlir" {write_barrier = @on_write}
  gc.layout @Cell fields(i64, !p)
  func.func private @print(i64)

  // It prints the object's first field. The store in what it calls gets no barrier.
  func.func private @on_write(%object: !p, %slot: !p, %value: !p) {
    %name = gc.load %object field @Cell[0] : !p -> i64
    call @print(%name) : (i64) -> ()
    call @put(%object, %value) : (!p, !p) -> ()
    return
  }

  func.func private @put(%object: !p, %value: !p) {
    %slot = llvm.getelementptr %object[16] : (!p) -> !p, i8
    llvm.store %value, %slot : !p, !p
    return
  }

  // CHECK-NOT:  {{.}}
  // CHECK:      7
  // CHECK-NEXT: 16
  // CHECK-NEXT: 16
  // CHECK-NEXT: 7
  // CHECK-NOT:  {{.}}
  func.func @main() {
    %seven = arith.constant 7 : i64
    %sixteen = arith.constant 16 : i64
    %first = gc.alloc @Cell : !p
    %slot = llvm.getelementptr %first[16] : (!p) -> !p, i8
    %second = gc.alloc @Cell : !p
    gc.store %seven, %first field @Cell[0] : i64, !p
    gc.store %sixteen, %second field @Cell[0] : i64, !p
    llvm.store %second, %slot : !p, !p
    gc.store %first, %second bytes %sixteen : !p, !p

    %in_first = gc.load %first field @Cell[1] : !p -> !p
    %in_second = gc.load %second field @Cell[1] : !p -> !p
    %a = gc.load %in_first field @Cell[0] : !p -> i64
    %b = gc.load %in_second field @Cell[0] : !p -> i64
    call @print(%a) : (i64) -> ()
    call @print(%b) : (i64) -> ()
    return
  }
}
