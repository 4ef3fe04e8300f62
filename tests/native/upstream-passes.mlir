// Upstream's passes over whole modules change nothing that a program does, at any stage.
//
// RUN: for stage in '' --gc-place-safepoints '--gc-place-safepoints --gc-rewrite'; do \
// RUN:   for passes in --inline --remove-dead-values '--sccp --symbol-dce --canonicalize --cse'; do \
// RUN:     gc-mlir-opt %s --gc-prepare=collector=${COLLECTOR:-semispace} $stage $passes -o %t.mlir; \
// RUN:     native %t.mlir %S/inputs/print.c | FileCheck %s; \
// RUN:   done; \
// RUN: done

module attributes {gc.strategy = "counted"} {
  gc.strategy @counted extends "statepoint-example" {write_barrier = @count_write}
  gc.layout @Box fields(i64, !gc.ref)
  func.func private @gc_mlir_collect()
  func.func private @print(i64) attributes {gc.leaf}
  llvm.mlir.global internal @polls(0 : i64) : i64
  llvm.mlir.global internal @writes(0 : i64) : i64

  func.func private @add(%counter: !llvm.ptr, %amount: i64) attributes {gc.leaf} {
    %old = llvm.load %counter : !llvm.ptr -> i64
    %new = arith.addi %old, %amount : i64
    llvm.store %new, %counter : i64, !llvm.ptr
    return
  }

  // Nothing calls it, or even names it.
  func.func private @gc.safepoint_poll() {
    %polls = llvm.mlir.addressof @polls : !llvm.ptr
    %one = arith.constant 1 : i64
    func.call @add(%polls, %one) : (!llvm.ptr, i64) -> ()
    return
  }

  // Only the strategy names it, and it has no use for the object.
  func.func private @count_write(%object: !llvm.ptr<1>, %slot: !llvm.ptr<1>, %value: !llvm.ptr<1>) {
    llvm.store %value, %slot : !llvm.ptr<1>, !llvm.ptr<1>
    %writes = llvm.mlir.addressof @writes : !llvm.ptr
    %seven = arith.constant 7 : i64
    func.call @add(%writes, %seven) : (!llvm.ptr, i64) -> ()
    return
  }

  // A statepoint passes an argument that is not used, and ignores a result.
  func.func private @read(%unused: i64, %box: !gc.ref) -> (i64, i64) attributes {no_inline} {
    call @gc_mlir_collect() : () -> ()
    %inner = gc.load %box field @Box[1] : !gc.ref -> !gc.ref
    %value = gc.load %inner field @Box[0] : !gc.ref -> i64
    %ignored = arith.addi %value, %value : i64
    return %ignored, %value : i64, i64
  }

  func.func private @never_called(%box: !gc.ref) {
    %value = gc.load %box field @Box[0] : !gc.ref -> i64
    call @print(%value) : (i64) -> ()
    return
  }

  // CHECK:      {{^}}42{{$}}
  // CHECK-NEXT: {{^}}7{{$}}
  // CHECK-NEXT: {{^[1-9][0-9]*$}}
  func.func @main() {
    %answer = arith.constant 42 : i64
    %outer = gc.alloc @Box : !gc.ref
    %inner = gc.alloc @Box : !gc.ref
    gc.store %answer, %inner field @Box[0] : i64, !gc.ref
    gc.store %inner, %outer field @Box[1] : !gc.ref, !gc.ref
    %read:2 = call @read(%answer, %outer) : (i64, !gc.ref) -> (i64, i64)
    call @print(%read#1) : (i64) -> ()
    %writes = llvm.mlir.addressof @writes : !llvm.ptr
    %written = llvm.load %writes : !llvm.ptr -> i64
    call @print(%written) : (i64) -> ()
    %polls = llvm.mlir.addressof @polls : !llvm.ptr
    %polled = llvm.load %polls : !llvm.ptr -> i64
    call @print(%polled) : (i64) -> ()
    return
  }
}
