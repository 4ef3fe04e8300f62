// A variadic callee that collects gets its floating-point arguments, and returns its result.
//
// RUN: for strategy in gc-mlir statepoint-example; do \
// RUN:   native %s %S/inputs/print.c %S/inputs/variadic.c --strategy=$strategy \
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

func.func private @print_double(f64)
llvm.func @sum_pairs(i32, ...) -> f64

func.func @main() {
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %ten = arith.constant 10 : i64
  %quarter = arith.constant 0.25 : f64
  %box = call @box(%ten) : (i64) -> !box

  // CHECK: 10.25
  %direct = llvm.call @sum_pairs(%one, %ten, %quarter) vararg(!llvm.func<f64 (i32, ...)>)
    : (i32, i64, f64) -> f64
  call @print_double(%direct) : (f64) -> ()

  // Through a pointer, and with arguments on the stack.
  // CHECK-NEXT: 71.75
  %address = llvm.mlir.addressof @sum_pairs : !llvm.ptr
  %indirect = llvm.call %address(%seven, %ten, %quarter, %ten, %quarter, %ten, %quarter, %ten,
      %quarter, %ten, %quarter, %ten, %quarter, %ten, %quarter) vararg(!llvm.func<f64 (i32, ...)>)
    : !llvm.ptr, (i32, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64) -> f64
  call @print_double(%indirect) : (f64) -> ()

  // CHECK-NEXT: 10
  call @show(%box) : (!box) -> ()
  return
}
