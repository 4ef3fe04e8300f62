// Lowering turns a memref into several arguments, and an index into an integer.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines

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

func.func @exchange(%buffer: memref<?xi64>, %at: index, %box: !box) -> (!box, index, memref<?xi64>)
    attributes {no_inline} {
  %old = memref.load %buffer[%at] : memref<?xi64>
  %result = call @box(%old) : (i64) -> !box
  %new = gc.load %box field @Box[0] : !box -> i64
  memref.store %new, %buffer[%at] : memref<?xi64>
  %zero = arith.constant 0 : index
  %size = memref.dim %buffer, %zero : memref<?xi64>
  return %result, %size, %buffer : !box, index, memref<?xi64>
}

func.func @read_unranked(%any: memref<*xi64>, %at: index) -> !box attributes {no_inline} {
  %buffer = memref.cast %any : memref<*xi64> to memref<?xi64>
  %value = memref.load %buffer[%at] : memref<?xi64>
  %box = call @box(%value) : (i64) -> !box
  return %box : !box
}

func.func @main() {
  %at = arith.constant 2 : index
  %size = arith.constant 3 : index
  %five = arith.constant 5 : i64
  %six = arith.constant 6 : i64
  %buffer = memref.alloc(%size) : memref<?xi64>
  memref.store %five, %buffer[%at] : memref<?xi64>
  %box = call @box(%six) : (i64) -> !box
  %old, %length, %same = call @exchange(%buffer, %at, %box)
    : (memref<?xi64>, index, !box) -> (!box, index, memref<?xi64>)
  // CHECK: 5
  call @show(%old) : (!box) -> ()
  // CHECK-NEXT: 3
  %count = arith.index_cast %length : index to i64
  call @print(%count) : (i64) -> ()
  // CHECK-NEXT: 6
  %any = memref.cast %same : memref<?xi64> to memref<*xi64>
  %new = call @read_unranked(%any, %at) : (memref<*xi64>, index) -> !box
  call @show(%new) : (!box) -> ()
  memref.dealloc %buffer : memref<?xi64>
  return
}
