// The runtime leaves errno alone, also when a signal interrupts its wait for a collection.
//
// RUN: on_each_collector %s %S/inputs/errno.c | FileCheck %s --match-full-lines
// CHECK:      native call: kept
// CHECK-NEXT: gc_mlir_call_native: kept
// CHECK-NEXT: poll: kept
// CHECK-NEXT: allocation: kept
// CHECK-NEXT: collection: kept
// CHECK-NEXT: attach: kept

gc.layout @Bytes elements(i8)
func.func private @fail_once_stopped(!llvm.ptr) -> !llvm.ptr attributes {gc.native}

func.func @call_natively() {
  %null = llvm.mlir.zero : !llvm.ptr
  %unused = call @fail_once_stopped(%null) : (!llvm.ptr) -> !llvm.ptr
  return
}

func.func @poll_once() {
  gc.poll
  return
}

func.func @allocate() {
  %length = arith.constant 100000 : i64
  %bytes = gc.alloc @Bytes[%length] : !gc.ref
  gc.keep_alive %bytes : !gc.ref
  return
}
