// The roots of a caller are found behind the C library's frames, when it calls back.
//
// RUN: for strategy in gc-mlir statepoint-example; do \
// RUN:   native %s %S/inputs/print.c --strategy=$strategy \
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

!comparator = (!llvm.ptr, !llvm.ptr) -> i32
func.func private @qsort(!llvm.ptr, i64, i64, !comparator)

func.func @compare(%left: !llvm.ptr, %right: !llvm.ptr) -> i32 {
  %first = llvm.load %left : !llvm.ptr -> i64
  %second = llvm.load %right : !llvm.ptr -> i64
  %boxed = call @box(%first) : (i64) -> !box
  call @gc_mlir_collect() : () -> ()
  %unboxed = gc.load %boxed field @Box[0] : !box -> i64
  %difference = arith.subi %unboxed, %second : i64
  %order = arith.trunci %difference : i64 to i32
  return %order : i32
}

llvm.mlir.global internal @numbers(dense<[30, 10, 20]> : tensor<3xi64>) : !llvm.array<3 x i64>

func.func @main() {
  %count = arith.constant 3 : i64
  %size = arith.constant 8 : i64
  %kept = call @box(%size) : (i64) -> !box
  %numbers = llvm.mlir.addressof @numbers : !llvm.ptr
  %compare = constant @compare : !comparator
  call @qsort(%numbers, %count, %size, %compare) : (!llvm.ptr, i64, i64, !comparator) -> ()
  // CHECK:      10
  // CHECK-NEXT: 8
  %least = llvm.load %numbers : !llvm.ptr -> i64
  call @print(%least) : (i64) -> ()
  call @show(%kept) : (!box) -> ()
  return
}
