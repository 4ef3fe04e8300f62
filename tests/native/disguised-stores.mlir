// A strategy's barrier stands in for a store of a reference as a number, or through a plain pointer.
// It prints how far into its object each slot is.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// CHECK:      8
// CHECK-NEXT: 16
// CHECK-NEXT: 1

module attributes {gc.strategy = "watched"} {
  gc.strategy @watched extends "gc-mlir" {write_barrier = @barrier}
  gc.layout @Pair fields(!gc.ref, !gc.ref)
  llvm.func @print(i64) attributes {gc.leaf}

  llvm.func internal @barrier(%object: !llvm.ptr<1>, %slot: !llvm.ptr<1>, %value: !llvm.ptr<1>) {
    llvm.store %value, %slot : !llvm.ptr<1>, !llvm.ptr<1>
    %start = llvm.ptrtoint %object : !llvm.ptr<1> to i64
    %place = llvm.ptrtoint %slot : !llvm.ptr<1> to i64
    %offset = llvm.sub %place, %start : i64
    llvm.call @print(%offset) : (i64) -> ()
    llvm.return
  }

  func.func @main() {
    %pair = gc.alloc @Pair : !llvm.ptr<1>
    %value = gc.alloc @Pair : !llvm.ptr<1>
    %number = llvm.ptrtoint %value : !llvm.ptr<1> to i64
    %first = gc.derive %pair field @Pair[0] : !llvm.ptr<1> -> !llvm.ptr<1>
    llvm.store %number, %first : i64, !llvm.ptr<1>
    %raw = llvm.addrspacecast %pair : !llvm.ptr<1> to !llvm.ptr
    %second = llvm.getelementptr %raw[16] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %value, %second : !llvm.ptr<1>, !llvm.ptr
    gc.poll
    %left = gc.load %pair field @Pair[0] : !llvm.ptr<1> -> !gc.ref
    %right = gc.load %pair field @Pair[1] : !llvm.ptr<1> -> !gc.ref
    %same = gc.equal %left, %right : !gc.ref
    %answer = arith.extui %same : i1 to i64
    llvm.call @print(%answer) : (i64) -> ()
    return
  }
}
