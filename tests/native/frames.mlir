// Roots are found in frames of unknown size, and in frames that realign the stack.
//
// RUN: for strategy in gc-mlir statepoint-example; do \
// RUN:   native %s %S/inputs/print.c %S/inputs/opaque.c --strategy=$strategy \
// RUN:     | FileCheck %s --match-full-lines; \
// RUN: done

!box = !gc.ref<@Box>
gc.layout @Box fields(i64)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func private @box(%value: i64) -> !box {
  %box = gc.alloc @Box : !box
  gc.store %value, %box field @Box[0] : i64, !box
  return %box : !box
}

func.func private @show(%box: !box) {
  %value = gc.load %box field @Box[0] : !box -> i64
  call @print(%value) : (i64) -> ()
  return
}

func.func private @identity(i64) -> i64
func.func private @touch(!llvm.ptr)

func.func @dynamic(%box: !box, %count: i64) attributes {no_inline} {
  %buffer = llvm.alloca %count x i64 : (i64) -> !llvm.ptr
  call @touch(%buffer) : (!llvm.ptr) -> ()
  call @gc_mlir_collect() : () -> ()
  call @show(%box) : (!box) -> ()
  call @realigned(%box) : (!box) -> ()
  call @show(%box) : (!box) -> ()
  return
}

func.func @realigned(%box: !box) attributes {no_inline} {
  %one = arith.constant 1 : i64
  %buffer = llvm.alloca %one x i64 {alignment = 256} : (i64) -> !llvm.ptr
  call @touch(%buffer) : (!llvm.ptr) -> ()
  call @gc_mlir_collect() : () -> ()
  call @show(%box) : (!box) -> ()
  return
}

// Neither the stack pointer nor the frame pointer is at a known distance from the slots.
func.func @dynamic_and_realigned(%box: !box, %count: i64) attributes {no_inline} {
  %one = arith.constant 1 : i64
  %aligned = llvm.alloca %one x i64 {alignment = 256} : (i64) -> !llvm.ptr
  %buffer = llvm.alloca %count x i64 : (i64) -> !llvm.ptr
  call @touch(%aligned) : (!llvm.ptr) -> ()
  call @touch(%buffer) : (!llvm.ptr) -> ()
  call @gc_mlir_collect() : () -> ()
  call @dynamic(%box, %count) : (!box, i64) -> ()
  call @show(%box) : (!box) -> ()
  return
}

// CHECK-COUNT-5: 37
func.func @main() {
  %known = arith.constant 37 : i64
  %count = call @identity(%known) : (i64) -> i64
  %box = call @box(%count) : (i64) -> !box
  call @dynamic_and_realigned(%box, %count) : (!box, i64) -> ()
  call @show(%box) : (!box) -> ()
  return
}
