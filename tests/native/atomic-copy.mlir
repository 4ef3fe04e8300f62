// An element-atomic copy between derived pointers: by the bundled runtime, and by a function with
// LLVM's name that moves both objects as it goes.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: native %s %S/inputs/print.c %S/inputs/atomic-copy.c --strategy=statepoint-example \
// RUN:   | FileCheck %s --match-full-lines

!p = !llvm.ptr<1>
gc.layout @Words elements(i64)
func.func private @print(i64)
llvm.func @llvm.memcpy.element.unordered.atomic.p1.p1.i32(!p, !p, i32, i32)

func.func @main() {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %length = arith.constant 5 : i64
  %from = gc.alloc @Words[%length] : !p
  scf.for %index = %zero to %length step %one : i64 {
    %square = arith.muli %index, %index : i64
    gc.store %square, %from element @Words[%index] : i64, !p
  }
  %source = gc.derive %from element @Words[%two] : !p -> !p
  %to = gc.alloc @Words[%length] : !p
  %target = gc.derive %to element @Words[%one] : !p -> !p
  %bytes = llvm.mlir.constant(24 : i32) : i32
  %element = llvm.mlir.constant(8 : i32) : i32
  llvm.call @llvm.memcpy.element.unordered.atomic.p1.p1.i32(%target, %source, %bytes, %element)
    : (!p, !p, i32, i32) -> ()

  // CHECK: 0
  // CHECK-NEXT: 4
  // CHECK-NEXT: 9
  // CHECK-NEXT: 16
  // CHECK-NEXT: 0
  scf.for %index = %zero to %length step %one : i64 {
    %value = gc.load %to element @Words[%index] : !p -> i64
    func.call @print(%value) : (i64) -> ()
  }
  return
}
